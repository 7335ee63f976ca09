#pragma once
#include <errno.h>
#include <sys/stat.h>

/* Makes a folder and those above it, and counts the ones that were missing. Returns an errno, or 0. The path is changed
 * on the way, and is whole again unless this fails. */
static inline int make_folders(char *path, int *created) {
  for (char *end = path + 1;; end++) {
    if (*end && *end != '/') continue;
    const char separator = *end;
    *end = '\0';
    struct stat status;
    if (stat(path, &status) != 0) {
      if (mkdir(path, 0777) == 0)
        ++*created;
      else if (errno != EEXIST)
        return errno;
    }
    if (!separator) return 0;
    *end = separator;
  }
}
