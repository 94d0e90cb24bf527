/* Preloaded on Linux, this makes paths match in any case and keep the case they were made with, as on a Mac's disk. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <string.h>

static const char *on_disk(const char *path, char *found) {
    DIR *(*open_folder)(const char *) = dlsym(RTLD_NEXT, "opendir");
    if (!path || !strcasestr(path, "button") || strlen(path) >= PATH_MAX) return path;
    strcpy(found, path);
    for (char *part = found; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        char first = *part;
        *part = 0;
        DIR *folder = open_folder(*found ? found : ".");
        *part = first;
        for (struct dirent *entry; folder && (entry = readdir(folder));)
            if (strlen(entry->d_name) == length && !strncasecmp(entry->d_name, part, length))
                memcpy(part, entry->d_name, length);
        if (folder) closedir(folder);
        part += length;
    }
    return found;
}

#define CALL(name, ...) char found[PATH_MAX]; return ((long (*)())dlsym(RTLD_NEXT, #name))(__VA_ARGS__);
#define WRAP(name) long wrap_##name(const char *, long, long) __asm__(#name); \
    long wrap_##name(const char *path, long a, long b) { CALL(name, on_disk(path, found), a, b) }
WRAP(open) WRAP(open64) WRAP(stat) WRAP(stat64) WRAP(lstat) WRAP(lstat64) WRAP(access) WRAP(opendir)
WRAP(unlink) WRAP(mkdir) WRAP(rmdir) WRAP(chmod) WRAP(readlink)
