//! Graph files, read from any Python file object.

use std::io::{self, BufReader, Read};
use std::str::FromStr;
use std::sync::Arc;

use formats::{GraphFile, GraphFormat, GraphReader};
use ptx_launch::Observer;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::{Building, Graph};
use crate::arrays::Numpy;
use crate::call::{Call, Caller, Job};
use crate::failure::Result;
use crate::options::choose;

/// Each read takes the GIL, which a busy thread gives up only every 5 ms.
const READ_BYTES: usize = 4 << 20;

const FORMATS: [(&str, GraphFormat); 11] = [
    ("edges", GraphFormat::Edges),
    ("csv", GraphFormat::Csv),
    ("mtx", GraphFormat::MatrixMarket),
    ("dimacs", GraphFormat::Dimacs),
    ("metis", GraphFormat::Metis),
    ("adjacency", GraphFormat::Adjacency),
    ("matrix", GraphFormat::Matrix),
    ("graphml", GraphFormat::GraphMl),
    ("gexf", GraphFormat::Gexf),
    ("gml", GraphFormat::Gml),
    ("pajek", GraphFormat::Pajek),
];

/// The options of a [`GraphReader`].
#[derive(FromPyObject)]
pub struct Layout {
    file_name: String,
    format: Option<String>,
    columns: Vec<String>,
    header: Option<bool>,
    delimiter: Option<char>,
    comments: Option<bool>,
    skip: usize,
    no_edge: Option<f64>,
    names: Option<String>,
    reverse: bool,
}

impl Layout {
    fn reader(self) -> PyResult<GraphReader> {
        Ok(GraphReader::default()
            .file_name(self.file_name)
            .format(self.format.map(|word| choose("format", &word, &FORMATS)).transpose()?)
            .columns(self.columns)
            .header(self.header)
            .delimiter(self.delimiter)
            .comments(self.comments)
            .skip(self.skip)
            .no_edge(self.no_edge)
            .names(self.names.as_deref())
            .reverse(self.reverse))
    }
}

/// A file behind a Python function that gives up to so many of its bytes. It reports the bytes read.
struct PythonFile {
    read: Arc<Py<PyAny>>,
    caller: Caller,
    size: Option<usize>,
    done: usize,
    observer: Observer,
    /// What `read` raised. The readers would keep only its text.
    raised: Option<PyErr>,
}

impl PythonFile {
    fn new(read: Py<PyAny>, size: Option<usize>, job: &Job) -> Self {
        let (caller, observer) = (job.caller.clone(), Observer::new(job.observer()));
        Self { read: Arc::new(read), caller, size, done: 0, observer, raised: None }
    }

    fn parse<T>(
        mut self,
        parse: impl FnOnce(&mut dyn Read) -> Result<T, formats::Error>,
    ) -> Result<T> {
        let parsed = parse(&mut BufReader::with_capacity(READ_BYTES, &mut self));
        match self.raised {
            Some(raised) => Err(raised.into()),
            None => Ok(parsed?),
        }
    }
}

impl Read for PythonFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.observer.report(self.done, self.size, None).is_break() {
            return Err(io::Error::other("cancelled"));
        }
        let (read, most) = (Arc::clone(&self.read), buffer.len());
        let piece = self.caller.ask(move |py| -> PyResult<PyBackedBytes> {
            let bytes: PyBackedBytes = read.call1(py, (most,))?.extract(py)?;
            Ok(bytes)
        });
        let bytes = piece.ok_or_else(|| io::Error::other("cancelled"))?.map_err(|raised| {
            self.raised = Some(raised);
            io::Error::other("the file object failed")
        })?;
        let len = (&*bytes).read(buffer)?;
        self.done += len;
        Ok(len)
    }
}

#[derive(IntoPyObject)]
pub enum Ids {
    Numbers(Numpy<i64>),
    LargeNumbers(Vec<u64>),
    Names(Vec<String>),
}

impl Ids {
    fn of(file: &GraphFile) -> Self {
        let ids = || (0..).map_while(|vertex| file.ids.get(vertex));
        if let Some(numbers) = ids().map(|id| plain_number(&id)).collect() {
            Self::Numbers(Numpy(numbers))
        } else if let Some(numbers) = ids().map(|id| plain_number(&id)).collect() {
            Self::LargeNumbers(numbers)
        } else {
            Self::Names(ids().map(String::from).collect())
        }
    }
}

/// The number that prints exactly as `id`. So `007` is a name, and is not `7`.
fn plain_number<N: FromStr + ToString>(id: &str) -> Option<N> {
    id.parse().ok().filter(|number: &N| number.to_string() == id)
}

/// The graph, its ids, and the reader's notes.
#[pyfunction]
pub fn read_graph(
    call: Call<'_>,
    read: Py<PyAny>,
    size: Option<usize>,
    read_vertices: Option<Py<PyAny>>,
    layout: Layout,
    building: Building,
) -> PyResult<(Graph, Ids, Vec<String>)> {
    let mut reader = layout.reader()?.builder(building.0);
    call.run(move |job| {
        let open = |read, size| PythonFile::new(read, size, job);
        if let Some(read) = read_vertices {
            reader = open(read, None).parse(|file| reader.vertex_file(file))?;
        }
        let file = open(read, size).parse(|file| reader.read(file))?;
        let ids = Ids::of(&file);
        Ok((file.graph.into(), ids, file.notes))
    })
}
