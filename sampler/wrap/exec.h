#pragma once

/* The library to preload into the program at `path` (as openat() takes it), or NULL for none. */
const char *library_for(int directory, const char *path);
