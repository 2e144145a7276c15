"""The example project that `slicecast demo` copies."""
