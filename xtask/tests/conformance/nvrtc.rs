//! Compiles CUDA C to PTX.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

type Handle = *mut c_void;
type Strings = *const *const c_char;

/// Without fusing, so that an expression rounds as the same one does in Rust.
pub fn compile(source: &str) -> String {
    let (path, source) = (xtask::nvidia::nvrtc().unwrap(), CString::new(source).unwrap());
    let options = [c"--gpu-architecture=compute_90".as_ptr(), c"--fmad=false".as_ptr()];
    // SAFETY: the signatures are those of nvrtc.h, and each buffer has the size that NVRTC asked for.
    unsafe {
        // NVRTC looks for this by name, and so finds it only if it is already loaded.
        let _builtins = Library::new(path.with_file_name("libnvrtc-builtins.so.13.5")).unwrap();
        let library = Library::new(&path).unwrap();
        let create = library.get::<extern "C" fn(
            &mut Handle,
            *const c_char,
            *const c_char,
            c_int,
            Strings,
            Strings,
        ) -> c_int>("nvrtcCreateProgram");
        let compile =
            library.get::<extern "C" fn(Handle, c_int, Strings) -> c_int>("nvrtcCompileProgram");
        let destroy = library.get::<extern "C" fn(&mut Handle) -> c_int>("nvrtcDestroyProgram");

        let mut program = null_mut();
        assert_eq!(
            create.unwrap()(&mut program, source.as_ptr(), c"suite.cu".as_ptr(), 0, null(), null()),
            0
        );
        let compiled = compile.unwrap()(program, options.len() as c_int, options.as_ptr()) == 0;
        let (getter, mut size) = (if compiled { "nvrtcGetPTX" } else { "nvrtcGetProgramLog" }, 0);
        assert_eq!(
            library
                .get::<extern "C" fn(Handle, &mut usize) -> c_int>(format!("{getter}Size"))
                .unwrap()(program, &mut size),
            0
        );
        let mut text = vec![0; size];
        assert_eq!(
            library.get::<extern "C" fn(Handle, *mut u8) -> c_int>(getter).unwrap()(
                program,
                text.as_mut_ptr()
            ),
            0
        );
        destroy.unwrap()(&mut program);

        let text = CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy().into_owned();
        assert!(compiled, "{text}");
        text
    }
}
