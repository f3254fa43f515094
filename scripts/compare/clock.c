/* Preloaded into a server, this answers its wall-clock calls from the file $CLOCK_FILE, which
 * holds Unix milliseconds as one int64. The monotonic clock, which runs its event loop, is left. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int64_t now_ms(void) {
    static volatile int64_t *shared;
    if (!shared) {
        int file = open(getenv("CLOCK_FILE"), O_RDONLY);
        shared = mmap(NULL, sizeof *shared, PROT_READ, MAP_SHARED, file, 0);
        if (shared == MAP_FAILED) abort();
    }
    return *shared;
}

int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    int64_t ms = now_ms();
    *out = (struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000};
    if (zone) *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

time_t time(time_t *out) {
    time_t seconds = now_ms() / 1000;
    if (out) *out = seconds;
    return seconds;
}

int clock_gettime(clockid_t clock, struct timespec *out) {
    if (clock != CLOCK_REALTIME) return syscall(SYS_clock_gettime, clock, out);
    int64_t ms = now_ms();
    *out = (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
    return 0;
}
