//! Spans as a file that Perfetto opens.

use std::{
    collections::HashSet,
    fmt,
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tracing::{
    Dispatch, Subscriber,
    field::{Field, Visit},
    span,
    subscriber::NoSubscriber,
};
use tracing_subscriber::{Layer, layer::Context, prelude::*, registry::LookupSpan};

use crate::{Error, ErrorKind};

/// Writes spans in Chrome's trace format, for <https://ui.perfetto.dev>.
///
/// A span with a `worker` field, and every span inside it, goes in that worker's lane, whichever
/// thread or machine did the work. The others go in the solver's lane.
///
/// # Examples
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("trace.json");
/// let trace = zosah::Trace::create(&path)?;
/// trace.record(|| zosah::minimize(|x| (x[0] - 1.0).powi(2), &[0.0]))?;
/// trace.finish()?;
/// # Ok::<(), zosah::Error>(())
/// ```
#[derive(Debug)]
pub struct Trace {
    path: PathBuf,
    layer: TraceLayer,
    dispatch: Dispatch,
    /// While `tracing` knows of one subscriber only, it asks the thread that first meets a span
    /// whether anyone wants it. An untraced run on another thread would then switch it off for all.
    _second: Dispatch,
}

/// A [`Trace`] as one layer of a subscriber of your own.
#[derive(Clone, Debug)]
pub struct TraceLayer {
    began: Instant,
    sink: Arc<Mutex<Sink>>,
}

impl Trace {
    /// Creates the file, or empties it.
    ///
    /// # Errors
    ///
    /// If the file cannot be created.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::create(path).map_err(|error| unwritable(path, &error))?;
        let mut sink = Sink { file: Ok(BufWriter::new(file)), lanes: HashSet::new() };
        let process =
            json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "zosah"}});
        sink.write(format_args!("[{process}"));
        let layer = TraceLayer { began: Instant::now(), sink: Arc::new(Mutex::new(sink)) };
        let _second = Dispatch::new(NoSubscriber::new());
        let dispatch = tracing_subscriber::registry().with(layer.clone()).into();
        Ok(Self { path: path.into(), layer, dispatch, _second })
    }

    /// Records the spans of `body`, and of the workers that it starts. Make the solver inside it.
    pub fn record<R>(&self, body: impl FnOnce() -> R) -> R {
        tracing::dispatcher::with_default(&self.dispatch, body)
    }

    /// The layer that writes this trace, for a program that installs its own subscriber.
    pub fn layer(&self) -> TraceLayer {
        self.layer.clone()
    }

    /// Closes the file, as dropping does.
    ///
    /// # Errors
    ///
    /// If any write has failed. That never disturbs the run itself.
    pub fn finish(self) -> Result<(), Error> {
        self.layer.sink.lock().close().map_err(|error| unwritable(&self.path, &error))
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        let _ = self.layer.sink.lock().close();
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("the trace {} cannot be written: {error}", path.display()))
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceLayer {
    fn on_new_span(&self, attributes: &span::Attributes, id: &span::Id, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        let mut slice = Slice { began: self.began.elapsed(), worker: None, fields: Map::new() };
        attributes.record(&mut slice);
        let inherited = || span.parent()?.extensions().get::<Slice>()?.worker;
        slice.worker = slice.fields.get("worker").and_then(Value::as_u64).or_else(inherited);
        span.extensions_mut().replace(slice);
    }

    fn on_record(&self, id: &span::Id, values: &span::Record, context: Context<S>) {
        if let Some(span) = context.span(id)
            && let Some(slice) = span.extensions_mut().get_mut::<Slice>()
        {
            values.record(slice);
            slice.worker = slice.fields.get("worker").and_then(Value::as_u64).or(slice.worker);
        }
    }

    fn on_close(&self, id: span::Id, context: Context<S>) {
        let ended = self.began.elapsed();
        if let Some(span) = context.span(&id)
            && let Some(slice) = span.extensions_mut().remove::<Slice>()
        {
            self.sink.lock().add(span.name(), slice, ended);
        }
    }
}

/// An open span.
struct Slice {
    began: Duration,
    worker: Option<u64>,
    fields: Map<String, Value>,
}

impl Slice {
    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        self.fields.insert(field.name().into(), value.into());
    }
}

impl Visit for Slice {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }
}

#[derive(Debug)]
struct Sink {
    /// The first error takes the file's place.
    file: io::Result<BufWriter<File>>,
    lanes: HashSet<Option<u64>>,
}

impl Sink {
    fn add(&mut self, name: &str, Slice { began, worker, fields }: Slice, ended: Duration) {
        let tid = worker.map_or(1, |worker| worker.saturating_add(2));
        if self.lanes.insert(worker) {
            let lane = worker.map_or("solver".into(), |worker| format!("worker {worker}"));
            let args = json!({"name": lane});
            let event =
                json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": args});
            self.write(format_args!(",\n{event}"));
        }
        // Whole microseconds, so that rounding never makes a span outlast its parent.
        let (ts, dur) = (began.as_micros(), ended.as_micros() - began.as_micros());
        let event = json!({"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, "args": fields});
        self.write(format_args!(",\n{event}"));
        if worker.is_none() {
            self.attempt(BufWriter::flush);
        }
    }

    fn write(&mut self, text: fmt::Arguments) {
        // In one piece, so that the file of a killed run ends in a whole event.
        self.attempt(|file| file.write_all(text.to_string().as_bytes()));
    }

    fn attempt(&mut self, action: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.file.as_mut().map(action) {
            self.file = Err(error);
        }
    }

    fn close(&mut self) -> io::Result<()> {
        self.write(format_args!("]\n"));
        std::mem::replace(&mut self.file, Err(io::Error::other("it is closed")))?.flush()
    }
}
