//! Journals that other releases wrote.

use std::{collections::HashSet, fs};

use zosah::{Classic, Method, Options, Stop};

use crate::{Calls, START, Scratch, journalled, solve};

/// Both were written in five calls. The second had another width, and so launched a second search.
/// The third met failures, and the fourth tried those again.
const SAMPLES: [&str; 2] =
    [include_str!("samples/format-1.journal"), include_str!("samples/format-2.journal")];

#[test]
fn each_format_opens_whole_and_resumes_whatever_the_method_asks_for() {
    let methods = [Method::default(), Method::Classic(Classic::default())];
    for (sample, method) in
        SAMPLES.iter().flat_map(|sample| methods.iter().map(move |method| (sample, method)))
    {
        let (scratch, calls) = (Scratch::new(), Calls::default());
        fs::write(&scratch.journal, sample).unwrap();
        let stored = journalled(&scratch.journal);
        let best = stored.iter().filter_map(|done| done.outcome.value()).fold(f64::NAN, f64::min);
        assert_eq!(stored.len(), 60);

        let options = Options::new().journal(&scratch.journal).method(method.clone());
        let run = |budget| {
            solve(options.clone().max_evaluations(budget).solver(&START).unwrap(), |x| {
                calls.valley(x)
            })
        };
        let (first, second) = (run(100), run(400));
        assert_eq!((first.resumed, first.stop, second.resumed), (60, Stop::Budget, 100));
        assert!(first.f < best && second.f < first.f && second.notes.is_empty(), "{second}");

        let all = journalled(&scratch.journal);
        assert_eq!((&all[..60], calls.count()), (&stored[..], second.evaluations - 60 + 2));
        let points: HashSet<_> = stored.iter().map(|done| done.point.key()).collect();
        assert!(all[60..].iter().all(|done| !points.contains(&done.point.key())));
        assert_eq!(all.iter().map(|done| done.id).collect::<HashSet<_>>().len(), all.len());
        assert!(fs::read_to_string(&scratch.journal).unwrap().starts_with("zosah journal 3\n"));
    }
}
