//! Places the blocks of a control-flow graph in rows, so that all edges but those that close a loop point down.
//!
//! An edge that passes a row takes a narrow place in it, and so never runs through a block.

const ROW_GAP: f32 = 40.0;
const BLOCK_GAP: f32 = 14.0;
const MARGIN: f32 = 24.0;
const MAX_PLACES: usize = 20_000;
const SWEEPS: usize = 12;
/// The last sweeps keep the order, and look at the rows on both sides.
const SETTLING_SWEEPS: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub row: usize,
    /// Of the middle.
    pub x: f32,
    pub width: f32,
    pub height: f32,
}

pub struct Route {
    pub is_back: bool,
    /// The places that it passes, in its own direction. An edge that goes back passes the rows of its ends too.
    pub via: Vec<usize>,
}

pub struct Layout {
    /// The blocks come first.
    pub places: Vec<Place>,
    pub routes: Vec<Route>,
    /// The top and the bottom of each.
    pub rows: Vec<(f32, f32)>,
    pub width: f32,
    pub height: f32,
}

/// The row of each block: the length of the longest path to it that closes no loop.
fn rows_of(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut successors = vec![Vec::new(); count];
    edges.iter().for_each(|&(from, to)| successors[from].push(to));
    let (mut is_seen, mut postorder) = (vec![false; count], Vec::new());
    for root in 0..count {
        let mut stack =
            Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then(|| (root, successors[root].iter())));
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut is_seen[next], true)) {
                Some(&next) => stack.push((next, successors[next].iter())),
                None => {
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
    }
    let (mut rows, mut is_done) = (vec![0; count], vec![false; count]);
    for &block in postorder.iter().rev() {
        is_done[block] = true;
        for &next in successors[block].iter().filter(|&&next| !is_done[next]) {
            rows[next] = rows[next].max(rows[block] + 1);
        }
    }
    rows
}

/// Moves a row's places as little from where they want to be as keeps them apart, by pooling those that collide.
fn pack(places: &mut [Place], wishes: &[(f32, usize)]) {
    let (mut offsets, mut edge) = (Vec::new(), 0.0);
    let mut pools: Vec<(f32, usize)> = Vec::new();
    for &(wish, place) in wishes {
        let offset = edge + places[place].width / 2.0;
        offsets.push(offset);
        edge += places[place].width + BLOCK_GAP;
        let (mut sum, mut count) = (wish - offset, 1);
        while let Some(left) = pools.pop_if(|left| left.0 / left.1 as f32 > sum / count as f32) {
            (sum, count) = (sum + left.0, count + left.1);
        }
        pools.push((sum, count));
    }
    let shifts = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f32, count));
    for ((&(_, place), offset), shift) in wishes.iter().zip(offsets).zip(shifts) {
        places[place].x = offset + shift;
    }
}

fn arrange(places: &mut [Place], links: &[(usize, usize)], members: &mut [Vec<usize>]) {
    let mut neighbours = vec![Vec::new(); places.len()];
    for &(a, b) in links {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    for sweep in 0..SWEEPS {
        let (is_settling, is_downward) = (sweep >= SWEEPS - SETTLING_SWEEPS, sweep % 2 == 0);
        for step in 0..members.len() {
            let row = if is_downward { step } else { members.len() - 1 - step };
            let wish = |place: usize| {
                let counts = |other: &&Place| is_settling || other.row == row || (other.row < row) == is_downward;
                // An edge that goes back runs to the right of its ends, which do not follow it.
                let pull =
                    |other: &Place| if other.row == row { other.x + other.width / 2.0 + BLOCK_GAP } else { other.x };
                let others = neighbours[place]
                    .iter()
                    .map(|&other| &places[other])
                    .filter(|other| other.row != row || other.width > 0.0);
                let pulls: Vec<f32> = others.filter(counts).map(pull).collect();
                if pulls.is_empty() { places[place].x } else { pulls.iter().sum::<f32>() / pulls.len() as f32 }
            };
            let mut wishes: Vec<_> = members[row].iter().map(|&place| (wish(place), place)).collect();
            if !is_settling {
                wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            pack(places, &wishes);
            members[row] = wishes.into_iter().map(|wish| wish.1).collect();
        }
    }
}

impl Layout {
    /// `sizes` are widths and heights. `None` if the edges are too many and too long.
    pub fn new(sizes: &[(f32, f32)], edges: &[(usize, usize)]) -> Option<Layout> {
        let block = |(row, &(width, height))| Place { row, x: 0.0, width, height };
        let mut places: Vec<Place> = rows_of(sizes.len(), edges).into_iter().zip(sizes).map(block).collect();
        let (mut routes, mut links) = (Vec::new(), Vec::new());
        for &(from, to) in edges {
            let (start, end, first) = (places[from].row, places[to].row, places.len());
            let passed = (start + 1..end).chain((end..=start).rev());
            places.extend(passed.map(|row| Place { row, ..Place::default() }));
            if places.len() > MAX_PLACES {
                return None;
            }
            let via = first..places.len();
            links.extend([from].into_iter().chain(via.clone()).zip(via.clone().chain([to])));
            routes.push(Route { is_back: end <= start, via: via.collect() });
        }
        let mut members = vec![Vec::new(); places.iter().map(|place| place.row).max()? + 1];
        places.iter().enumerate().for_each(|(index, place)| members[place.row].push(index));
        arrange(&mut places, &links, &mut members);

        let left = places.iter().map(|place| place.x - place.width / 2.0).fold(f32::MAX, f32::min);
        places.iter_mut().for_each(|place| place.x += MARGIN - left);
        let width = MARGIN + places.iter().map(|place| place.x + place.width / 2.0).fold(0.0, f32::max);
        let mut height = MARGIN;
        let extent = |row: &Vec<usize>| {
            let (top, bottom) = (height, height + row.iter().map(|&place| places[place].height).fold(0.0, f32::max));
            height = bottom + ROW_GAP;
            (top, bottom)
        };
        let rows = members.iter().map(extent).collect();
        Some(Layout { places, routes, rows, width, height })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_overlaps_and_edges_pass_each_row() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let sizes: Vec<_> = (0..random.usize(1..20)).map(|_| (20.0 + 300.0 * random.f32(), 20.0)).collect();
            let mut block = || random.usize(..sizes.len());
            let edges: Vec<_> = (0..2 * sizes.len()).map(|_| (block(), block())).collect();
            let Layout { places, routes, width, .. } = Layout::new(&sizes, &edges).unwrap();
            for (index, a) in places.iter().enumerate() {
                assert!(a.x - a.width / 2.0 > 0.0 && a.x + a.width / 2.0 < width);
                assert!(
                    places[..index].iter().all(|b| a.row != b.row || (a.x - b.x).abs() > (a.width + b.width) / 2.0)
                );
            }
            for (&(from, to), route) in edges.iter().zip(routes) {
                let distance = places[from].row.abs_diff(places[to].row);
                assert_eq!(route.via.len(), if route.is_back { distance + 1 } else { distance - 1 });
            }
        }
    }
}
