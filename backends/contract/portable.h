/* Marks a function that the CPU's kernels and a GPU's share. */
#ifndef STREWN_CONTRACT_PORTABLE_H
#define STREWN_CONTRACT_PORTABLE_H

#ifdef __CUDACC__
#define STW_PORTABLE __host__ __device__
#else
#define STW_PORTABLE
#endif

#endif
