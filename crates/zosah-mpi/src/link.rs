//! Messages between ranks, without any call that blocks: those spin, and two at once can deadlock.

use std::{
    mem, ptr, thread,
    time::{Duration, Instant},
};

use mpi::{
    request::{Request, StaticScope},
    topology::SimpleCommunicator,
    traits::*,
};
use serde::{Serialize, de::DeserializeOwned};

/// One rank's end. Dropping it waits until all that it sent is on its way.
pub(crate) struct Link<'a> {
    ranks: &'a SimpleCommunicator,
    outbox: Vec<(Request<'static, [u8]>, Vec<u8>)>,
}

impl<'a> Link<'a> {
    pub fn new(ranks: &'a SimpleCommunicator) -> Self {
        Self { ranks, outbox: Vec::new() }
    }

    pub fn send(&mut self, rank: usize, message: &impl Serialize) {
        let bytes = postcard::to_stdvec(message).expect("messages hold plain data");
        // SAFETY: the outbox keeps the bytes, unchanged and in place, until their request is done.
        let lent: &'static [u8] = unsafe { &*ptr::from_ref(bytes.as_slice()) };
        let request = self.ranks.process_at_rank(rank as i32).immediate_send(StaticScope, lent);
        self.keep_if_unfinished(request, bytes);
    }

    /// A message that has arrived, with its sender. Those of one sender keep their order.
    pub fn poll<M: DeserializeOwned>(&mut self) -> Option<(usize, M)> {
        self.clear_outbox();
        // A probe may only fetch a message from the network, and leave it for the next to find.
        let probe = || self.ranks.any_process().immediate_matched_probe();
        let (bytes, status) = probe().or_else(probe)?.matched_receive_vec();
        let Ok(message) = postcard::from_bytes(&bytes) else {
            eprintln!("zosah: rank {} runs another version of zosah", status.source_rank());
            self.ranks.abort(1)
        };
        Some((status.source_rank() as usize, message))
    }

    pub fn wait<M: DeserializeOwned>(&mut self) -> (usize, M) {
        let patience = Patience::new();
        loop {
            match self.poll() {
                Some(arrival) => return arrival,
                None => thread::sleep(patience.nap()),
            }
        }
    }

    fn clear_outbox(&mut self) {
        for (request, bytes) in mem::take(&mut self.outbox) {
            self.keep_if_unfinished(request, bytes);
        }
    }

    fn keep_if_unfinished(&mut self, request: Request<'static, [u8]>, bytes: Vec<u8>) {
        if let Err(request) = request.test() {
            self.outbox.push((request, bytes));
        }
    }
}

impl Drop for Link<'_> {
    fn drop(&mut self) {
        let patience = Patience::new();
        while !self.outbox.is_empty() {
            thread::sleep(patience.nap());
            self.clear_outbox();
        }
    }
}

/// How long to sleep between two looks: a small share of the time since anything happened.
pub(crate) struct Patience(Instant);

impl Patience {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    pub fn nap(&self) -> Duration {
        (self.0.elapsed() / 32).clamp(Duration::from_micros(20), Duration::from_millis(5))
    }
}
