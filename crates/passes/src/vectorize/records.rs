//! Finds accesses that together cover an array of small records, such as pixels or complex numbers.

use super::body::{Body, Guard, Kind, Place, Record};

const MEMBER_LIMIT: i64 = 4;

/// What may be done besides loading whole records.
#[derive(Clone, Copy)]
pub struct Freedom {
    /// A store may wait for the other members of its record.
    pub delays_stores: bool,
    /// The members that nothing uses may be loaded too.
    pub reads_gaps: bool,
}

/// `places` has one for each access.
pub fn find(body: &mut Body, places: &[Place], freedom: Freedom) {
    let is_access = |kind: &Kind| matches!(kind, Kind::Load(_) | Kind::Store(_));
    let types: Vec<_> = body.nodes.iter().filter(|node| is_access(&node.kind)).map(|node| node.ty).collect();
    for first in 0..body.accesses.len() {
        let accesses = &body.accesses;
        let Place { group, offset: base } = places[first];
        let own = &accesses[first];
        let members = accesses[first].stride / accesses[first].size;
        let member_of = |index: usize| {
            let other = &accesses[index];
            let offset = places[index].offset - base;
            let fits = places[index].group == group
                && (other.is_store, types[index]) == (own.is_store, types[first])
                && (other.guard == Guard::None || (other.guard == Guard::Speculated && !other.is_store))
                && other.record.is_none()
                && (0..own.stride).contains(&offset)
                && offset % own.size == 0;
            fits.then(|| (index, offset / own.size))
        };
        let is_barred = own.record.is_some() || (own.is_store && !freedom.delays_stores);
        if !(2..=MEMBER_LIMIT).contains(&members) || own.stride % own.size != 0 || is_barred {
            continue;
        }
        let found: Vec<(usize, i64)> = (0..accesses.len()).filter_map(member_of).collect();
        let has_gaps = !(0..members).all(|member| found.iter().any(|&(_, own)| own == member));
        // A gap lies between what this iteration and the next are sure to read. A record starts at its lowest member.
        let is_lowest =
            !places.iter().any(|other| other.group == group && (1..own.stride).contains(&(base - other.offset)));
        if has_gaps && !(freedom.reads_gaps && !own.is_store && own.guard == Guard::None && is_lowest) {
            continue;
        }
        // The stores wait for the last of them. What lies between must be in another group, or be a member that is
        // yet to be stored.
        let can_wait = |index: usize| {
            let is_ahead = |&(store, _): &(usize, i64)| {
                store >= index && places[store].offset == places[index].offset && accesses[index].size == own.size
            };
            places[index].group != group || found.iter().any(is_ahead)
        };
        let (earliest, _) = found[0];
        let (latest, _) = found[found.len() - 1];
        if !own.is_store || (found.len() as i64 == members && (earliest..latest).all(can_wait)) {
            body.needs_spare_iteration |= has_gaps;
            for (index, member) in found {
                body.accesses[index].record = Some(Record { member: member as u32, members: members as u32 });
            }
        }
    }
}
