//! Boojum's commitment stage: the low-degree extension over Goldilocks, and its Poseidon2 Merkle tree.
//!
//! [`extend`] replaces Boojum's `transform_raw_storages_to_lde`, or with [`Form::Coefficients`] its
//! `transform_monomials_to_lde`. [`tree()`] replaces `MerkleTreeWithCap::construct`, and takes the columns in
//! the same order. [`commit`] does both. Block `b` of a column is `storage[b]` of its `ArcGenericLdeStorage`.
//! A tree's first layer is `leaf_hashes`, and the others are `node_hashes_enumerated_from_leafs`. An
//! extension-field column counts as two.
//!
//! ```
//! use zkrig::boojum::{self, Form, Shape};
//!
//! let column = |c: u64| (0..64).map(|row| (64 * c + row).pow(2)).collect();
//! let columns: Vec<Vec<u64>> = (0..11).map(column).collect();
//! let mut blocks = vec![vec![0; 64]; 2 * 11];
//! let shape = Shape { log_n: 6, log_extension: 1, log_committed: 1, log_cap: 1 };
//! let engine = zkrig::Engine::new()?;
//! let tree = boojum::commit(&engine, shape, Form::Values, &columns, &mut blocks)?;
//! assert_eq!(tree.cap()[0][0], 0x772e_cbda_c12d_c41c);
//! assert_eq!(tree.path(127)?[0], tree.layers().next().unwrap()[126]);
//! assert!(boojum::tree(&engine, shape, &blocks)?.layers().eq(tree.layers()));
//! # Ok::<(), zkrig::Error>(())
//! ```

use std::ffi::c_int;
use std::{mem, ptr};

use crate::error::{call, Error, Result};
use crate::{ffi, Engine};

#[repr(C)]
#[derive(Clone, Copy, Debug)]
struct RawShape {
    size: usize,
    columns: usize,
    shape: Shape,
}

impl RawShape {
    fn new(shape: Shape, columns: usize) -> Self {
        Self { size: mem::size_of::<Self>(), columns, shape }
    }
}

extern "C" {
    fn zkrig_boojum_commit(
        engine: *mut ffi::Engine,
        blocks: *const *mut u64,
        tree: *mut Digest,
        columns: *const *const u64,
        shape: *const RawShape,
        flags: u32,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_boojum_tree(
        engine: *mut ffi::Engine,
        tree: *mut Digest,
        blocks: *const *const u64,
        shape: *const RawShape,
        err: *mut ffi::Error,
    ) -> c_int;
    fn zkrig_boojum_path(
        path: *mut Digest,
        tree: *const Digest,
        shape: *const RawShape,
        leaf: u64,
        err: *mut ffi::Error,
    ) -> c_int;
}

/// A node of the tree: four reduced elements.
pub type Digest = [u64; 4];

/// The sizes of a commitment, as base-2 logarithms.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The rows of a column, and of a block.
    pub log_n: u32,
    /// The blocks that each column is extended to.
    pub log_extension: u32,
    /// The blocks, from the first, whose rows are the tree's leaves.
    pub log_committed: u32,
    /// The nodes of the tree's top layer.
    pub log_cap: u32,
}

/// What the columns hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Values on the roots of unity, in natural order.
    Values,
    /// Coefficients, lowest first.
    Coefficients,
}

/// A Merkle tree, from the leaves' digests up to the cap.
#[derive(Clone, Debug)]
pub struct Tree {
    shape: RawShape,
    nodes: Vec<Digest>,
}

impl Tree {
    /// # Safety
    /// `build` writes all the shape's nodes, or fails. Some arrays have been found to have the shape's sizes.
    unsafe fn new(shape: RawShape, build: impl FnOnce(*mut Digest) -> Result<()>) -> Result<Self> {
        let Shape { log_n, log_extension, log_committed, log_cap } = shape.shape;
        // The library refuses each of these before it looks at the tree, and says why.
        let is_possible = shape.columns > 0 && log_committed <= log_extension && log_cap <= log_n + log_committed;
        let count = if is_possible { (2 << (log_n + log_committed)) - (1 << log_cap) } else { 0 };
        let mut nodes = Vec::new();
        nodes
            .try_reserve_exact(count)
            .map_err(|_| Error::memory(format!("the system has no room for {count} nodes")))?;
        build(nodes.as_mut_ptr())?;
        nodes.set_len(count);
        Ok(Self { shape, nodes })
    }

    fn depth(&self) -> u32 {
        let Shape { log_n, log_committed, log_cap, .. } = self.shape.shape;
        log_n + log_committed - log_cap
    }

    /// The top layer.
    pub fn cap(&self) -> &[Digest] {
        &self.nodes[self.nodes.len() - (1 << self.shape.shape.log_cap)..]
    }

    /// The leaves' digests, then each layer above them, and last the cap.
    pub fn layers(&self) -> impl Iterator<Item = &[Digest]> {
        let twice_leaves = self.nodes.len() + self.cap().len();
        let start = move |layer: u32| twice_leaves - (twice_leaves >> layer);
        (0..=self.depth()).map(move |layer| &self.nodes[start(layer)..start(layer + 1)])
    }

    /// The leaf's siblings, from the bottom up.
    pub fn path(&self, leaf: u64) -> Result<Vec<Digest>> {
        let mut path = vec![Digest::default(); self.depth() as usize];
        // SAFETY: the nodes are those of this shape, and the path has room for its depth.
        call(|err| unsafe { zkrig_boojum_path(path.as_mut_ptr(), self.nodes.as_ptr(), &self.shape, leaf, err) })?;
        Ok(path)
    }
}

/// A call whose arrays have been found to have the shape's sizes.
struct Arrays {
    shape: RawShape,
    columns: Vec<*const u64>,
    blocks: Vec<*mut u64>,
}

fn check_length(found: usize, factor: usize, log: u32, what: &str) -> Result<()> {
    match 1usize.checked_shl(log).and_then(|power| power.checked_mul(factor)) {
        Some(expected) if expected == found => Ok(()),
        _ => Err(Error::argument(format!("found {found} {what}, expected {factor} * 2^{log}"))),
    }
}

fn pointers(arrays: &[impl AsRef<[u64]>], log_n: u32) -> Result<Vec<*const u64>> {
    let read = |array: &[u64]| check_length(array.len(), 1, log_n, "rows").map(|()| array.as_ptr());
    arrays.iter().map(|array| read(array.as_ref())).collect()
}

impl Arrays {
    fn new(shape: Shape, columns: &[impl AsRef<[u64]>], blocks: &mut [impl AsMut<[u64]>]) -> Result<Self> {
        check_length(blocks.len(), columns.len(), shape.log_extension, "blocks")?;
        let write = |block: &mut [u64]| check_length(block.len(), 1, shape.log_n, "rows").map(|()| block.as_mut_ptr());
        Ok(Self {
            shape: RawShape::new(shape, columns.len()),
            columns: pointers(columns, shape.log_n)?,
            blocks: blocks.iter_mut().map(|block| write(block.as_mut())).collect::<Result<_>>()?,
        })
    }

    /// # Safety
    /// The arrays are still borrowed, and `tree` is null or has room for the shape's nodes.
    unsafe fn commit(&self, engine: &Engine, form: Form, tree: *mut Digest) -> Result<()> {
        let (blocks, columns, flags) =
            (self.blocks.as_ptr(), self.columns.as_ptr(), (form == Form::Coefficients).into());
        call(|err| zkrig_boojum_commit(engine.as_ptr(), blocks, tree, columns, &self.shape, flags, err))
    }
}

/// Extends the columns, which may hold any words, and gives their tree. Block `b` of column `c` is written to
/// `blocks[(c << log_extension) + b]`, reduced and in bit-reversed order.
pub fn commit(
    engine: &Engine,
    shape: Shape,
    form: Form,
    columns: &[impl AsRef<[u64]>],
    blocks: &mut [impl AsMut<[u64]>],
) -> Result<Tree> {
    let arrays = Arrays::new(shape, columns, blocks)?;
    // SAFETY: the arrays are borrowed until this function returns, and a call that succeeds writes the whole tree.
    unsafe { Tree::new(arrays.shape, |nodes| arrays.commit(engine, form, nodes)) }
}

/// The same with no tree, so that `log_committed` and `log_cap` do not matter.
pub fn extend(
    engine: &Engine,
    shape: Shape,
    form: Form,
    columns: &[impl AsRef<[u64]>],
    blocks: &mut [impl AsMut<[u64]>],
) -> Result<()> {
    let arrays = Arrays::new(Shape { log_committed: 0, log_cap: 0, ..shape }, columns, blocks)?;
    // SAFETY: the arrays are borrowed until this function returns.
    unsafe { arrays.commit(engine, form, ptr::null_mut()) }
}

/// The tree alone, over blocks that are in the order in which [`commit`] writes them, and may hold any words.
pub fn tree(engine: &Engine, shape: Shape, blocks: &[impl AsRef<[u64]>]) -> Result<Tree> {
    let columns = blocks.len().checked_shr(shape.log_extension).unwrap_or(0).max(1);
    check_length(blocks.len(), columns, shape.log_extension, "blocks")?;
    let (blocks, shape) = (pointers(blocks, shape.log_n)?, RawShape::new(shape, columns));
    // SAFETY: as in `commit`.
    unsafe {
        Tree::new(shape, |nodes| call(|err| zkrig_boojum_tree(engine.as_ptr(), nodes, blocks.as_ptr(), &shape, err)))
    }
}
