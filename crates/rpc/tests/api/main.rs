//! The public interface, against a small node on loopback.

mod calls;
mod logs;
mod mock;
