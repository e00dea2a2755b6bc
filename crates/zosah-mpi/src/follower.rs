//! The ranks above 0: they pass orders to their workers, and events back.

use mpi::topology::SimpleCommunicator;
use zosah_exec::{EvalId, Evaluator, Objective, Point, Task, Threads};

use crate::{
    link::{Link, Patience},
    message::{Order, Reply},
};

const LEADER: usize = 0;

pub(crate) fn follow(ranks: &SimpleCommunicator, threads: &Threads, objective: &impl Objective) {
    let mut link = Link::new(ranks);
    if let Err(abort) = threads.run(objective, |workers| serve(&mut link, workers)) {
        decline(&mut link, abort.to_string());
    }
}

pub(crate) fn decline(link: &mut Link<'_>, reason: String) {
    link.send(LEADER, &Reply::Ready(Err(reason)));
    while !matches!(link.wait(), (_, Order::Leave)) {}
    link.send(LEADER, &Reply::Left);
}

fn serve(link: &mut Link<'_>, workers: &mut dyn Evaluator) {
    link.send(LEADER, &Reply::Ready(Ok(())));
    let mut base = Point::new(Vec::new());
    let mut patience = Patience::new();
    loop {
        match link.poll().map(|(_, order)| order) {
            Some(Order::Base(coordinates)) => base = Point::new(coordinates),
            Some(Order::Evaluate { id, plane, case, changes }) => {
                workers.submit(vec![Task {
                    id: EvalId(id),
                    point: base.base_with(changes),
                    plane,
                    case,
                }]);
            }
            Some(Order::Cancel) => workers.cancel(),
            Some(Order::CancelOne(id)) => workers.cancel_one(EvalId(id)),
            Some(Order::Leave) => return link.send(LEADER, &Reply::Left),
            None => match workers.receive(patience.nap()) {
                Some(event) => link.send(LEADER, &Reply::Event(event.into())),
                None => continue,
            },
        }
        patience = Patience::new();
    }
}
