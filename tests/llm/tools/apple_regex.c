/* Preloaded on Linux, this gives regcomp Apple's dialect: \b is the letter b, and a word's ends are [[:<:]] and [[:>:]]. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

int regcomp(void *compiled, const char *pattern, int flags) {
    char gnu[strlen(pattern) + 1], *out = gnu;
    while (*pattern)
        if (!strncmp(pattern, "[[:<:]]", 7) || !strncmp(pattern, "[[:>:]]", 7))
            *out++ = '\\', *out++ = pattern[3], pattern += 7;
        else if (*pattern == '\\' && pattern[1]) {
            if (!strchr("bB<>sSwW", pattern[1])) *out++ = '\\';
            *out++ = pattern[1], pattern += 2;
        } else
            *out++ = *pattern++;
    *out = 0;
    return ((int (*)(void *, const char *, int))dlsym(RTLD_NEXT, "regcomp"))(compiled, gnu, flags);
}
