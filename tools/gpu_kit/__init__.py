"""What runs inside the GPU kit. It needs only the standard library."""
