//! Reading zips. Nothing is ever extracted to disk.

use std::io::{Read, Seek};

use zip::ZipArchive;

use super::roster::Entry;
use super::upload::{Allowance, link_refusal};
use crate::text;
use crate::text::Text;

pub struct Archive<R>(ZipArchive<R>);

impl<R: Read + Seek> Archive<R> {
    pub fn open(source: R) -> Result<Self, Text> {
        ZipArchive::new(source).map(Archive).map_err(damaged)
    }

    /// Each file comes with its index.
    pub fn entries(&self) -> Vec<Entry<usize>> {
        let entry = |index| {
            let name = self.name(index)?;
            let is_step = |step: &&str| !matches!(*step, "" | "." | "..");
            let path = name.split('/').filter(is_step).map(Into::into).collect();
            Some(Entry { path, file: (!name.ends_with('/')).then_some(index) })
        };
        (0..self.0.len()).filter_map(entry).collect()
    }

    /// Chinese Windows writes names in GBK, and no zip says so.
    fn name(&self, index: usize) -> Option<String> {
        let entry = self.0.by_index_data(index).ok()?;
        let raw = entry.name_raw();
        let name = [encoding_rs::UTF_8, encoding_rs::GBK]
            .iter()
            .find_map(|encoding| encoding.decode_without_bom_handling_and_without_replacement(raw))
            .unwrap_or_else(|| entry.name().unwrap_or_else(|_| String::from_utf8_lossy(raw)));
        Some(name.replace('\\', "/"))
    }

    pub fn read(
        &mut self,
        index: usize,
        name: &str,
        room: &mut Allowance,
    ) -> Result<Vec<u8>, Text> {
        if self.name(index).is_some_and(|path| path.split('/').any(|step| step == "..")) {
            return Err(text!("its path in the zip has \"..\" in it", "它在 zip 里的路径含有“..”"));
        }
        let file = self.0.by_index(index).map_err(damaged)?;
        if file.is_symlink() { Err(link_refusal()) } else { room.read(name, file) }
    }
}

fn damaged(error: zip::result::ZipError) -> Text {
    text!("the zip cannot be opened ({error})", "无法打开 zip（{error}）")
}
