//! An unordered heap of entries that overflows to disk.

use bytemuck::Pod;

use super::wire::damaged;
use super::{Extent, Lease, Reader, Result, Summary, Workspace, Writer};

/// Pieces are of one size, so that the allocator reuses them as piles are dealt out anew.
pub(super) fn piece_bytes(workspace: &Workspace) -> usize {
    (workspace.allowance() / 512).clamp(512, 32 << 10)
}

pub(super) enum Piece<E> {
    Memory { entries: Vec<E>, _lease: Lease },
    Disk(Extent),
}

impl<E: Pod> Piece<E> {
    fn store(entries: Vec<E>, workspace: &Workspace) -> Result<Self> {
        match workspace.keep(entries.capacity() * size_of::<E>()) {
            Some(_lease) => Ok(Self::Memory { entries, _lease }),
            None => workspace
                .spill(bytemuck::cast_slice(&entries))
                .map(Self::Disk),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Memory { entries, .. } => entries.len(),
            Self::Disk(extent) => extent.length / size_of::<E>(),
        }
    }

    /// The entries, read into `buffer` if they are on disk.
    pub fn entries<'a>(&'a self, buffer: &'a mut Vec<E>) -> Result<&'a [E]> {
        match self {
            Self::Memory { entries, .. } => Ok(entries),
            Self::Disk(extent) => {
                buffer.resize(self.len(), E::zeroed());
                extent.read(0, bytemuck::cast_slice_mut(buffer))?;
                Ok(buffer)
            }
        }
    }

    fn get(&self, index: usize) -> Result<E> {
        match self {
            Self::Memory { entries, .. } => Ok(entries[index]),
            Self::Disk(extent) => {
                let mut entry = E::zeroed();
                extent.read(index * size_of::<E>(), bytemuck::bytes_of_mut(&mut entry))?;
                Ok(entry)
            }
        }
    }
}

pub struct Pile<E> {
    tail: Vec<E>,
    pieces: Vec<Piece<E>>,
}

impl<E> Default for Pile<E> {
    fn default() -> Self {
        let (tail, pieces) = Default::default();
        Self { tail, pieces }
    }
}

impl<E: Pod> Pile<E> {
    /// A pile with room to start on about so many entries.
    pub(super) fn expecting(entries: usize, workspace: &Workspace) -> Self {
        let capacity = entries.min(piece_bytes(workspace) / size_of::<E>());
        Self {
            tail: Vec::with_capacity(capacity),
            pieces: Vec::new(),
        }
    }

    /// Pushes each entry onto the pile at its index. Inlined, the loop would run out of registers.
    #[inline(never)]
    pub(super) fn scatter(
        entries: &[E],
        indices: &[u16],
        piles: &mut [Self],
        workspace: &Workspace,
    ) -> Result<()> {
        for (&entry, &index) in entries.iter().zip(indices) {
            piles[usize::from(index)].push(entry, workspace)?;
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, entry: E, workspace: &Workspace) -> Result<()> {
        if self.tail.len() == self.tail.capacity() {
            return self.extend(&[entry], workspace);
        }
        self.tail.push(entry);
        Ok(())
    }

    #[inline(never)]
    pub fn extend(&mut self, mut entries: &[E], workspace: &Workspace) -> Result<()> {
        while !entries.is_empty() {
            if self.tail.len() == self.tail.capacity() {
                self.make_room(workspace)?;
            }
            let room = (self.tail.capacity() - self.tail.len()).min(entries.len());
            self.tail.extend_from_slice(&entries[..room]);
            entries = &entries[room..];
        }
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, workspace: &Workspace) -> Result<()> {
        let full = piece_bytes(workspace) / size_of::<E>();
        let length = self.tail.len();
        if length >= full {
            self.seal(workspace)?;
        }
        let capacity = (length * 2).clamp(16, full);
        self.tail.reserve_exact(capacity - self.tail.len());
        Ok(())
    }

    /// Hands the tail over to the workspace, to keep or to spill.
    pub(super) fn seal(&mut self, workspace: &Workspace) -> Result<()> {
        if !self.tail.is_empty() {
            let entries = std::mem::take(&mut self.tail);
            self.pieces.push(Piece::store(entries, workspace)?);
        }
        Ok(())
    }

    pub(super) fn append(&mut self, other: Self) {
        self.tail.extend(other.tail);
        self.pieces.extend(other.pieces);
    }

    pub(super) fn into_pieces(mut self, workspace: &Workspace) -> Result<Vec<Piece<E>>> {
        self.seal(workspace)?;
        Ok(self.pieces)
    }

    pub fn len(&self) -> usize {
        self.tail.len() + self.pieces.iter().map(Piece::len).sum::<usize>()
    }

    pub(super) fn clear(&mut self) {
        self.tail.clear();
        self.pieces.clear();
    }

    /// Visits every entry, a slice at a time.
    #[inline]
    pub(super) fn visit(&self, workspace: &Workspace, mut visit: impl FnMut(&[E])) -> Result<()> {
        self.try_visit(workspace, |entries| {
            visit(entries);
            Ok(())
        })
    }

    #[inline]
    pub(super) fn try_visit(
        &self,
        workspace: &Workspace,
        mut visit: impl FnMut(&[E]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        for piece in &self.pieces {
            workspace.proceed()?;
            visit(piece.entries(&mut buffer)?)?;
        }
        if self.tail.is_empty() {
            Ok(())
        } else {
            visit(&self.tail)
        }
    }

    /// Adds every `stride`th entry to `sample`.
    pub(super) fn sample(&self, stride: usize, sample: &mut Vec<E>) -> Result<()> {
        let mut index = 0;
        for piece in &self.pieces {
            while index < piece.len() {
                sample.push(piece.get(index)?);
                index += stride;
            }
            index -= piece.len();
        }
        sample.extend(self.tail.iter().skip(index).step_by(stride));
        Ok(())
    }
}

const NO_TICKET: usize = usize::MAX;

impl<E: Pod + Send + Sync> Summary for Pile<E> {
    fn write(&mut self, out: &mut Writer) -> Result<()> {
        let workspace = out.workspace;
        if !workspace.has_cloakroom() {
            out.count(self.len());
            self.visit(workspace, |entries| {
                out.bytes.extend(bytemuck::cast_slice(entries))
            })?;
            out.count(NO_TICKET);
            return Ok(());
        }
        if size_of_val(&self.tail[..]) > piece_bytes(workspace) / 4 {
            self.seal(workspace)?;
        }
        out.values(&self.tail);
        let pieces = Some(std::mem::take(&mut self.pieces)).filter(|pieces| !pieces.is_empty());
        let ticket = pieces.and_then(|pieces| workspace.check_in(pieces));
        out.count(ticket.unwrap_or(NO_TICKET));
        Ok(())
    }

    fn merge(&mut self, input: &mut Reader) -> Result<()> {
        for entry in input.values()? {
            self.push(entry, input.workspace)?;
        }
        let ticket = input.count()?;
        if ticket != NO_TICKET {
            let pieces: Vec<_> = input.workspace.claim(ticket).ok_or_else(damaged)?;
            self.pieces.extend::<Vec<Piece<E>>>(pieces);
        }
        Ok(())
    }

    // The list of pieces is left out: at a thousandth of what it lists, it is no reason to
    // refuse a group that has spilled.
    fn heap_size(&self) -> usize {
        self.tail.capacity() * size_of::<E>()
    }
}
