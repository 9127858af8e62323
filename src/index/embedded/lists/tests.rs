use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tantivy::directory::FileSlice;

use super::*;
use crate::index::numbers::GROUP;
use crate::index::term::{Slot, Spot};

/// By document and slot number.
type Entries = BTreeMap<(u32, usize), Vec<Spot>>;

fn entries() -> impl Strategy<Value = Entries> {
    let place = (prop_oneof![0..200u32, 0..1u32 << 31], (0..256usize, 0..2usize));
    let spots = vec((prop_oneof![0..90u32, 0..1u32 << 28], 0..4u8), 1..40).prop_map(|mut spots| {
        spots.sort_unstable();
        spots.into_iter().map(|(position, marks)| Spot::new(position, marks)).collect()
    });
    btree_map(place.prop_map(|(doc, (section, kind))| (doc, section * 8 + kind)), spots, 1..500)
}

fn written(entries: &Entries) -> (Vec<u8>, Extent) {
    let (mut writer, mut file) = (ListWriter::default(), Vec::new());
    for (&(doc, slot), spots) in entries {
        let mut packed = Vec::new();
        pack_spots(&mut packed, spots);
        let (size, positions) = take_spots(&mut &packed[..]).unwrap();
        writer.add(doc, Slot::numbered(slot).unwrap(), size, positions);
    }
    let extent = writer.finish(&mut file).unwrap().unwrap().extent;
    (file, extent)
}

/// What a cursor finds of some documents.
fn found(file: &FileSlice, list: &List, documents: &[u32]) -> Option<Entries> {
    let (mut cursor, mut found) = (list.cursor(), Entries::new());
    for &doc in documents {
        let mut runs = Vec::new();
        cursor.find(doc, &mut runs);
        list.read_runs(file, &runs, |run, bytes| {
            let mut spots = Vec::new();
            run.unpack(bytes, (usize::MAX, 0), &mut spots);
            found.extend(list.slots.get(run.slot).map(|slot| ((doc, slot.number()), spots)));
        })
        .ok()?;
    }
    Some(found)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, ..Default::default() })]

    #[test]
    fn a_list_gives_back_its_entries_in_turn_and_by_document(mut entries in entries(), stride in 1..90usize) {
        let (file, extent) = written(&entries);
        let file = FileSlice::from(file);
        let (list, mut all) = (List::open(&file, extent).unwrap(), Vec::new());
        list.for_each(|doc, slot, size| all.push(((doc, list.slots[slot].number()), size.count as usize)));
        prop_assert_eq!(all, Vec::from_iter(entries.iter().map(|(&place, spots)| (place, spots.len()))));

        let documents = BTreeSet::from_iter(entries.keys().map(|place| place.0)).len() as u64;
        let hits = entries.values().flatten().count() as u64;
        prop_assert_eq!(list.totals, (entries.len() > GROUP).then_some(Totals { documents, hits }));

        let mut sought: Vec<u32> = entries.keys().step_by(stride).flat_map(|&(doc, _)| [doc, doc + 1]).collect();
        sought.sort_unstable();
        sought.dedup();
        entries.retain(|(doc, _), _| sought.contains(doc));
        prop_assert_eq!(found(&file, &list, &sought), Some(entries.clone()));
        list.load_positions(&file).unwrap();
        prop_assert_eq!(found(&file, &list, &sought), Some(entries));
    }

    #[test]
    fn a_garbled_list_gives_no_more_than_its_bytes_could_hold(entries in entries(), damage in vec((0..300usize, any::<u8>()), 1..9)) {
        let (mut file, extent) = written(&entries);
        damage.into_iter().for_each(|(at, byte)| file[at % extent.outline_bytes] = byte);
        let (bytes, file) = (file.len(), FileSlice::from(file));
        let (mut listed, mut positions) = (0, 0);
        if let Ok(list) = List::open(&file, extent) {
            list.for_each(|_, _, _| listed += 1);
            let found = found(&file, &list, &Vec::from_iter(0..200)).unwrap_or_default();
            positions = found.values().map(Vec::len).max().unwrap_or(0);
        }
        prop_assert!(listed <= 32 * bytes && positions <= 8 * bytes);
    }
}
