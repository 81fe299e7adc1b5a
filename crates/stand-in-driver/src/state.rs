//! What the stand-in remembers, and the checks that every call goes through.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex};

use ptx_sim::{Kernel, Module, Simulator};

/// A `CUresult`, numbered as in the driver API's manual.
pub type Status = u32;
pub const INVALID_VALUE: Status = 1;
pub const OUT_OF_MEMORY: Status = 2;
pub const NOT_INITIALIZED: Status = 3;
pub const NO_DEVICE: Status = 100;
pub const INVALID_DEVICE: Status = 101;
pub const INVALID_CONTEXT: Status = 201;
pub const INVALID_PTX: Status = 218;
pub const UNSUPPORTED_PTX_VERSION: Status = 222;
pub const INVALID_HANDLE: Status = 400;
pub const NOT_FOUND: Status = 500;
pub const ILLEGAL_ADDRESS: Status = 700;
pub const LAUNCH_OUT_OF_RESOURCES: Status = 701;
pub const NOT_SUPPORTED: Status = 801;
pub const UNKNOWN: Status = 999;

/// The newest PTX version, times ten, that some CUDA releases read. Kept apart from the table in
/// ptx-header, which it checks.
const NEWEST_PTX: [(u32, u32); 6] =
    [(11000, 70), (11040, 74), (11080, 78), (12000, 80), (12040, 84), (13000, 90)];

pub enum Resource {
    Stream,
    Event { recorded: bool },
    Module(Module),
}

#[derive(Default)]
pub struct State {
    pub simulator: Simulator,
    pub devices: u32,
    pub sm: u32,
    pub cuda: u32,
    fail: Option<(String, u32)>,
    rewrite: Option<[String; 3]>,
    ledger: Option<String>,
    versions_loaded: BTreeSet<String>,
    pub initialised: bool,
    pub contexts: u32,
    pub release_threshold: u64,
    pub allocations: BTreeSet<u64>,
    pub resources: BTreeMap<usize, Resource>,
    /// Each with its module.
    pub functions: BTreeMap<usize, (usize, Kernel)>,
    handles_made: usize,
    /// A kernel has faulted, and whether the host has waited since.
    pub fault: Option<bool>,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    let mut state = State { devices: 1, sm: 90, cuda: 13000, ..State::default() };
    state.configure(&std::env::var("STAND_IN_CUDA").unwrap_or_default());
    Mutex::new(state)
});

thread_local! {
    pub static HAS_CONTEXT: Cell<bool> = const { Cell::new(false) };
}

/// What must have happened before a call.
#[derive(PartialEq, PartialOrd)]
pub enum Needs {
    Nothing,
    Init,
    /// Releasing things still works after a fault here, so that leaks can be told apart.
    Context,
    SoundContext,
}

pub fn with_state<R>(action: impl FnOnce(&mut State) -> R) -> R {
    action(&mut STATE.lock().expect("the stand-in has not panicked"))
}

pub fn call(
    name: &str,
    needs: Needs,
    body: impl FnOnce(&mut State) -> Result<(), Status>,
) -> Status {
    with_state(|state| {
        require(needs < Needs::Init || state.initialised, NOT_INITIALIZED)?;
        require(
            needs < Needs::Context || (HAS_CONTEXT.get() && state.contexts > 0),
            INVALID_CONTEXT,
        )?;
        require(needs < Needs::SoundContext || state.fault != Some(true), ILLEGAL_ADDRESS)?;
        state.inject_failure(name)?;
        body(state)
    })
    .map_or_else(|status| status, |()| 0)
}

pub fn require(holds: bool, otherwise: Status) -> Result<(), Status> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl State {
    pub fn configure(&mut self, settings: &str) {
        for setting in settings.split_whitespace() {
            let (key, value) = setting.split_once('=').expect("a setting is KEY=VALUE");
            let number = |text: &str| text.parse::<u32>().expect("a number");
            match key {
                "devices" => self.devices = number(value),
                "sm" => self.sm = number(value),
                "cuda" => self.cuda = number(value),
                "fail" => {
                    self.fail =
                        value.split_once(':').map(|(name, count)| (name.to_owned(), number(count)))
                }
                "rewrite" => {
                    self.rewrite =
                        value.split('/').map(str::to_owned).collect::<Vec<_>>().try_into().ok()
                }
                "ledger" => self.ledger = Some(value.to_owned()),
                _ => panic!("unknown setting `{key}`"),
            }
        }
    }

    fn inject_failure(&mut self, name: &str) -> Result<(), Status> {
        let Some((_, calls_left)) = self.fail.as_mut().filter(|(failing, _)| failing == name)
        else {
            return Ok(());
        };
        *calls_left -= 1;
        let typical = match name {
            "cuMemAlloc" | "cuMemAllocAsync" | "cuDevicePrimaryCtxRetain" => OUT_OF_MEMORY,
            "cuLaunchKernel" => LAUNCH_OUT_OF_RESOURCES,
            _ => UNKNOWN,
        };
        require(self.fail.take_if(|(_, calls_left)| *calls_left == 0).is_none(), typical)
    }

    pub fn held(&self) -> usize {
        self.contexts as usize + self.allocations.len() + self.resources.len()
    }

    pub fn write_ledger(&self) {
        let versions: Vec<&str> = self.versions_loaded.iter().map(String::as_str).collect();
        let text = format!("held {}\nversions {}\n", self.held(), versions.join(" "));
        self.ledger
            .iter()
            .for_each(|path| std::fs::write(path, &text).expect("the ledger can be written"));
    }

    pub fn new_handle(&mut self) -> usize {
        self.handles_made += 1;
        // The lowest values name the built-in streams.
        0x1000 + self.handles_made
    }

    pub fn create(&mut self, resource: Resource) -> usize {
        let handle = self.new_handle();
        self.resources.insert(handle, resource);
        handle
    }

    pub fn destroy(
        &mut self,
        handle: usize,
        is_right_kind: fn(&Resource) -> bool,
    ) -> Result<(), Status> {
        require(self.resources.get(&handle).is_some_and(is_right_kind), INVALID_HANDLE)?;
        self.resources.remove(&handle);
        self.functions.retain(|_, (module, _)| *module != handle);
        Ok(())
    }

    pub fn check_stream(&self, stream: usize) -> Result<(), Status> {
        require(
            stream == 0 || matches!(self.resources.get(&stream), Some(Resource::Stream)),
            INVALID_HANDLE,
        )
    }

    pub fn wait(&mut self) -> Result<(), Status> {
        self.fault = self.fault.map(|_| true);
        require(self.fault.is_none(), ILLEGAL_ADDRESS)
    }

    /// The module's handle, or a status and the JIT's log.
    pub fn load(&mut self, text: &str) -> Result<usize, (Status, String)> {
        let text = match &self.rewrite {
            Some([entry, from, to]) if text.contains(&format!(".entry {entry}(")) => {
                text.replace(from, to)
            }
            _ => text.to_owned(),
        };
        let after = |directive: &str| {
            text.split_once(directive).and_then(|(_, rest)| rest.lines().next()).unwrap_or_default()
        };
        let (version, sm) = (after(".version "), after(".target sm_"));
        let newest =
            NEWEST_PTX.iter().rfind(|(cuda, _)| *cuda <= self.cuda).map_or(0, |release| release.1);
        if !version.replace('.', "").parse().is_ok_and(|version: u32| version <= newest) {
            return Err((UNSUPPORTED_PTX_VERSION, format!("unsupported .version {version}")));
        }
        if !sm.parse().is_ok_and(|sm: u32| sm <= self.sm) {
            return Err((INVALID_PTX, format!("sm_{sm} is newer than the GPU")));
        }
        let module = Module::parse(&text).map_err(|error| (INVALID_PTX, error.to_string()))?;
        self.versions_loaded.insert(version.to_owned());
        Ok(self.create(Resource::Module(module)))
    }
}
