/* conda-forge configures PostgreSQL against a glibc that still had this header. */
#include <locale.h>
