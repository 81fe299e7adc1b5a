//! The emitter's fragments, run on every device; and devices, buffers and launches themselves.

mod devices;
mod fragments;
