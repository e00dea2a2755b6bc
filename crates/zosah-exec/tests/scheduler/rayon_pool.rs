//! The evaluator on a host's own pool.

use rayon::{ThreadPoolBuilder, prelude::*};
use zosah_exec::{on_rayon, sweep, with_state};

use super::*;

#[test]
fn it_runs_inside_a_pool_of_any_size_with_an_objective_that_uses_rayon() {
    for threads in [1, 3] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let objective = with_state(
            |_| vec![1.0; 100],
            |ones, x| {
                assert!(pool.current_thread_index().is_some());
                ones.par_iter().map(|one| one * x[0]).sum::<f64>()
            },
        );
        let body = |evaluator: &mut dyn Evaluator| {
            assert_eq!(evaluator.workers(), threads);
            sweep(evaluator, points(200)).unwrap()
        };
        let outcomes = pool.install(|| on_rayon(&objective, body)).unwrap();
        assert!(outcomes.into_iter().eq(points(200).map(|x| Outcome::Value(100.0 * x[0]))));
    }
}
