! omp-rr.h for Fortran. Compile this file with your program, and link with -lomptarget-rr.
module omp_rr
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int

  integer(c_int), parameter :: omp_rr_success = 0, omp_rr_no_memory = 1
  integer(c_int), parameter :: omp_rr_unavailable = 2, omp_rr_failed = 3

  interface
    subroutine omp_rr_start() bind(c)
    end subroutine

    subroutine omp_rr_stop() bind(c)
    end subroutine

    integer(c_int) function omp_rr_suspend() bind(c)
      import :: c_int
    end function

    integer(c_int) function omp_rr_resume() bind(c)
      import :: c_int
    end function
  end interface
end module
