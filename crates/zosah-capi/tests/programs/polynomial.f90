! Prints the evaluations, f and x of a run.
program polynomial
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  real(dp) :: best(4) = 0
  type(zosah_report) :: report

  call zosah_minimize(objective, best, report, seed=11, workers=6)
  print '(i0,5es26.16e3)', report%evaluations, report%f, best

contains

  recursive subroutine objective(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    integer :: i
    f = (x(1)*x(2) - 1)**2 + 0.5_dp
    do i = 1, size(x)
      f = f + i*(x(i) - 1)**2
    end do
  end subroutine
end program
