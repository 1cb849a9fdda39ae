#!/bin/sh
# Compiles the CUDA module again. The packer puts it at the kit's root.
kit=$(dirname "$(realpath "$0")")
PYTHONPATH=$kit/tools${PYTHONPATH:+:$PYTHONPATH} exec "${PYTHON:-python3}" -m gpu_kit.rebuild "$@"
