#!/bin/bash
# shellcheck source=tests/parallel/lib.sh
source "$SOURCE_DIR/tests/parallel/lib.sh"
MPICC=mpicc.openmpi
MPIRUN=(timeout 90 mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1
    --mca btl 'self,vader' --mca oob_tcp_if_include lo)
# shellcheck source=tests/src/record/jobs/mpi_job.sh
source "$SOURCE_DIR/tests/src/record/jobs/mpi_job.sh"
