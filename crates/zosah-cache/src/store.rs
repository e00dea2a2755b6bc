//! The residuals and outputs that are already paid for, in bounded memory.

use std::{
    collections::{HashMap, VecDeque},
    fs::File,
    hash::Hash,
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use zosah_core::{EvalId, Numbers, Output, Outputs, PointKey};

/// Maps points to their residuals.
pub type ResidualStore = Store<PointKey, Numbers>;
/// Maps the simulations of cases to their outputs.
pub type OutputStore = Store<EvalId, Outputs>;

/// A map that forgets nothing.
///
/// The latest values are in memory. The others are in a file without a name, which goes with the
/// process. If that cannot be written, they stay in memory too.
#[derive(Debug)]
pub struct Store<K, V> {
    places: HashMap<K, Place<V>>,
    in_memory: VecDeque<K>,
    bytes: usize,
    capacity: usize,
    folder: PathBuf,
    file: Option<File>,
}

#[derive(Debug)]
enum Place<V> {
    Memory(V),
    File { start: u64, bytes: usize },
}

/// What a [`Store`] can move to its file.
pub trait Bulk: Clone {
    /// About how many bytes it takes in memory.
    fn size(&self) -> usize;
    /// Its form in the file.
    fn pack(&self) -> io::Result<Vec<u8>>;
    /// The reverse of [`pack`](Self::pack).
    fn unpack(bytes: &[u8]) -> Option<Self>;
}

impl Bulk for Numbers {
    fn size(&self) -> usize {
        size_of_val(&**self)
    }

    fn pack(&self) -> io::Result<Vec<u8>> {
        Ok(self.to_bytes())
    }

    fn unpack(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
    }
}

impl Bulk for Outputs {
    fn size(&self) -> usize {
        let numbers = |output: &Output| match output {
            Output::Table { columns } => columns.iter().map(|(_, column)| column.size()).sum(),
            _ => output.numbers().map_or(0, size_of_val),
        };
        self.iter().map(|one| size_of_val(one) + one.0.len() + numbers(&one.1)).sum()
    }

    fn pack(&self) -> io::Result<Vec<u8>> {
        Ok(serde_json::to_vec(self)?)
    }

    fn unpack(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}

impl<K: Copy + Eq + Hash, V: Bulk> Default for Store<K, V> {
    fn default() -> Self {
        Self::new(Self::DEFAULT_CAPACITY, std::env::temp_dir())
    }
}

impl<K: Copy + Eq + Hash, V: Bulk> Store<K, V> {
    /// The default bound on memory, in bytes.
    pub const DEFAULT_CAPACITY: usize = 64 << 20;

    /// An empty store that holds `capacity` bytes in memory, and the rest in `folder`.
    pub fn new(capacity: usize, folder: PathBuf) -> Self {
        let (places, in_memory) = Default::default();
        Self { places, in_memory, bytes: 0, capacity, folder, file: None }
    }

    /// Sets the value of a key.
    pub fn insert(&mut self, key: K, value: V) {
        self.bytes += value.size();
        match self.places.insert(key, Place::Memory(value)) {
            Some(Place::Memory(earlier)) => self.bytes -= earlier.size(),
            Some(Place::File { .. }) | None => self.in_memory.push_back(key),
        }
        while self.bytes > self.capacity
            && let Some(&oldest) = self.in_memory.front()
            && self.move_to_file(oldest).is_ok()
        {
            self.in_memory.pop_front();
        }
    }

    /// The value of a key, unless it has none or the disk has lost it.
    pub fn get(&self, key: K) -> Option<V> {
        match *self.places.get(&key)? {
            Place::Memory(ref value) => Some(value.clone()),
            Place::File { start, bytes } => {
                let (mut file, mut bytes) = (self.file.as_ref()?, vec![0; bytes]);
                file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
                V::unpack(&bytes)
            }
        }
    }

    /// How many bytes are in memory.
    pub fn bytes_in_memory(&self) -> usize {
        self.bytes
    }

    fn move_to_file(&mut self, key: K) -> io::Result<()> {
        let Some(Place::Memory(value)) = self.places.get(&key) else { return Ok(()) };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let (start, bytes) = (file.seek(SeekFrom::End(0))?, value.pack()?);
        file.write_all(&bytes)?;
        self.bytes -= value.size();
        self.places.insert(key, Place::File { start, bytes: bytes.len() });
        Ok(())
    }
}
