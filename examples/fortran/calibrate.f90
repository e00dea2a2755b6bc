! Recovers the conductivities of a wall's 32 layers from its sensors, in this process, on 8 workers.
program calibrate
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use wall
  use zosah
  implicit none
  real(dp) :: k(nk)
  type(zosah_report) :: report

  call take_measurements()
  k = 40
  call zosah_minimize(misfit, k, report, lower=spread(2.0_dp, 1, nk), upper=spread(200.0_dp, 1, nk), &
    workers=8)

  print '(3a)', report%stop, ': ', report%message
  print '(a,f9.7,2(a,i0),a)', 'misfit ', report%f, ' after ', report%evaluations, &
    ' evaluations in ', report%rounds, ' rounds'
  print '(8f8.2)', k
  if (.not. report%success .or. report%f > 0.00265_dp) error stop 'the best known misfit is 0.0026267'
end program
