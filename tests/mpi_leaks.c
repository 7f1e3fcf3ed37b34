/* Part of sanitized builds only. It lets LeakSanitizer tell MPI's leaks from ours with its fast
 * unwinder, which sees no further than the first frame in MPI. See mpi-leaks.supp. */
#include <dlfcn.h>
#include <mpi.h>

/* From <sanitizer/lsan_interface.h>, which clang-tidy may lack. */
void __lsan_disable(void);
void __lsan_enable(void);

/* MPI's plug-ins stay loaded, so that suppressions can name them. */
__attribute__((visibility("default"))) int dlclose(void *handle) {
    (void)handle;
    return 0;
}

/* Much of what this leaks is allocated inside the C library, where no suppression could name MPI.
 */
int MPI_Init(int *argc, char ***argv) {
    __lsan_disable();
    const int status = PMPI_Init(argc, argv);
    __lsan_enable();
    return status;
}
