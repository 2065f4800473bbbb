#!/bin/bash
# shellcheck source=tests/parallel/lib.sh
source "$SOURCE_DIR/tests/parallel/lib.sh"
MPICC=mpicc.mpich
MPIRUN=(timeout 90 mpirun.mpich -launcher fork -localhost 127.0.0.1)
export UCX_TLS=self,posix
# shellcheck source=tests/src/record/jobs/mpi_job.sh
source "$SOURCE_DIR/tests/src/record/jobs/mpi_job.sh"
