/* zlib, and the few declarations needed to call the Brotli and Zstandard libraries that libcurl has loaded. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

/* inflateInit2 is a macro, which Swift cannot import. */
static inline int cokit_inflate_start(z_stream *stream, int window_bits) { return inflateInit2(stream, window_bits); }

/* The layout of both ZSTD_inBuffer and ZSTD_outBuffer. */
typedef struct {
    const void *bytes;
    size_t size;
    size_t position;
} cokit_zstd_buffer;
