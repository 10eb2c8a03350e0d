#pragma once

/* Tells whoever waits how far a long piece of work has come. It may be called very often. */
typedef void progress_fn(const char *format, ...) __attribute__((format(printf, 1, 2)));
