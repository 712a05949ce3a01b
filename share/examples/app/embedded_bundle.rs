//! An application that carries its bundle inside its own executable.
//!
//!     gpukern warm gpukern.json --arch all -o app.gpkb
//!     rustc --edition 2021 embedded_bundle.rs && ./embedded_bundle

use std::ffi::{c_void, CStr};
use std::mem::transmute;
use std::os::raw::{c_char, c_int};
use std::ptr::{addr_of_mut, null, null_mut};

static BUNDLE: &[u8] = include_bytes!("app.gpkb");

type Handle = *mut c_void;
type Text = *const c_char;

#[link(name = "gpukern")]
extern "C" {
    fn gpukern_last_error() -> Text;
    fn gpukern_cache_open(settings: *const c_void, cache: *mut Handle) -> c_int;
    fn gpukern_cache_close(cache: Handle);
    fn gpukern_bundle_open_memory(bytes: *const u8, size: usize, bundle: *mut Handle) -> c_int;
    fn gpukern_bundle_close(bundle: Handle);
    fn gpukern_request_from_bundle(bundle: Handle, kernel: Text, request: *mut Handle) -> c_int;
    fn gpukern_request_set(request: Handle, key: Text, value: Text) -> c_int;
    fn gpukern_request_destroy(request: Handle);
    fn gpukern_get(cache: Handle, request: Handle, arch: Text, result: *mut Handle) -> c_int;
    fn gpukern_result_image_size(result: Handle) -> usize;
    fn gpukern_result_destroy(result: Handle);
    fn gpukern_device_count(count: *mut c_int) -> c_int;
    fn gpukern_load(cache: Handle, request: Handle, device: c_int, module: *mut Handle) -> c_int;
    fn gpukern_module_function(module: Handle, kernel: Text, shared: usize, function: *mut Handle) -> c_int;
    fn gpukern_module_context(module: Handle) -> Handle;
}

// An application would use a crate such as cudarc for the driver.
extern "C" {
    fn dlopen(path: Text, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: Text) -> Handle;
}

macro_rules! text {
    ($literal:literal) => {
        concat!($literal, "\0").as_ptr().cast::<c_char>()
    };
}

unsafe fn check(status: c_int) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(CStr::from_ptr(gpukern_last_error()).to_string_lossy().into_owned()),
    }
}

unsafe fn new_handle(make: impl FnOnce(*mut Handle) -> c_int) -> Result<Handle, String> {
    let mut handle = null_mut();
    check(make(&mut handle)).map(|()| handle)
}

unsafe fn launch(module: Handle) -> Result<(), String> {
    type SetCurrent = unsafe extern "C" fn(Handle) -> c_int;
    type Allocate = unsafe extern "C" fn(*mut *mut f32, usize, u32) -> c_int;
    type Launch = unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, Handle) -> c_int;
    type Synchronize = unsafe extern "C" fn() -> c_int;
    let driver = dlopen(text!("libcuda.so.1"), 2);
    let set_current = transmute::<Handle, SetCurrent>(dlsym(driver, text!("cuCtxSetCurrent")));
    let allocate = transmute::<Handle, Allocate>(dlsym(driver, text!("cuMemAllocManaged")));
    let launch_kernel = transmute::<Handle, Launch>(dlsym(driver, text!("cuLaunchKernel")));
    let synchronize = transmute::<Handle, Synchronize>(dlsym(driver, text!("cuCtxSynchronize")));

    let function = new_handle(|out| gpukern_module_function(module, text!("scale<float>"), 0, out))?;
    let (mut values, mut count): (*mut f32, c_int) = (null_mut(), 4);
    assert_eq!(set_current(gpukern_module_context(module)), 0);
    assert_eq!(allocate(&mut values, 16, 1), 0);
    values.copy_from([1.0, 2.0, 3.0, 4.0].as_ptr(), 4);
    let mut arguments: [Handle; 2] = [addr_of_mut!(values).cast(), addr_of_mut!(count).cast()];
    assert_eq!(launch_kernel(function, 1, 1, 1, 32, 1, 1, 0, null_mut(), arguments.as_mut_ptr(), null_mut()), 0);
    assert_eq!(synchronize(), 0);
    let [a, b, c, d] = values.cast::<[f32; 4]>().read();
    println!("scaled: {a} {b} {c} {d}");
    Ok(())
}

fn main() -> Result<(), String> {
    unsafe {
        let cache = new_handle(|out| gpukern_cache_open(null(), out))?;
        let bundle = new_handle(|out| gpukern_bundle_open_memory(BUNDLE.as_ptr(), BUNDLE.len(), out))?;
        let request = new_handle(|out| gpukern_request_from_bundle(bundle, text!("scale"), out))?;
        check(gpukern_request_set(request, text!("T"), text!("f32")))?;
        check(gpukern_request_set(request, text!("FACTOR"), text!("3")))?;

        let result = new_handle(|out| gpukern_get(cache, request, text!("sm_80"), out))?;
        println!("sm_80: {} bytes", gpukern_result_image_size(result));
        gpukern_result_destroy(result);

        match check(gpukern_device_count(&mut 0)) {
            Ok(()) => launch(new_handle(|out| gpukern_load(cache, request, 0, out))?)?,
            Err(why) => println!("no launch: {why}"),
        }
        gpukern_request_destroy(request);
        gpukern_bundle_close(bundle);
        gpukern_cache_close(cache);
    }
    Ok(())
}
