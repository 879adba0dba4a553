use super::{
    members::{Family, Member},
    placing::{COLUMN_WIDTH, Placing},
};
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use shapes_index::shapes::{EdgeKind, Relative, Way};
use shapes_protocol::TokenId;
use std::collections::{BTreeMap, BTreeSet};

/// Shapes without amounts, which any operation may join or part.
#[derive(Default)]
struct Collection {
    live: Vec<u64>,
    stacks: Vec<Vec<Vec<u64>>>,
    /// The newest edge between each two Shapes, as seen from each of them.
    relatives: BTreeMap<(u64, u64), Relative>,
}

impl Collection {
    fn issue(&mut self) -> u64 {
        let id = self.stacks.len() as u64;
        self.stacks.push(Vec::new());
        self.live.push(id);
        id
    }

    fn flow(&mut self, from: u64, to: u64, kind: EdgeKind, block: u64) {
        for (of, id, way) in [(from, to, Way::Descent), (to, from, Way::Ancestry)] {
            self.relatives.insert((of, id), Relative { id: id.into(), of: of.into(), way, kind, block });
        }
    }

    fn apply(&mut self, operation: u8, picks: &[Index], block: u64) {
        let first = self.live.swap_remove(picks[0].index(self.live.len()));
        let stack = usize::try_from(first).unwrap();
        match operation {
            0 => {
                for _ in picks {
                    let child = self.issue();
                    self.flow(first, child, EdgeKind::Split, block);
                }
                return;
            }
            1 | 2 => {
                let mut inputs = Vec::new();
                for pick in picks[1..].iter().take(self.live.len()) {
                    let input = self.live.swap_remove(pick.index(self.live.len()));
                    self.flow(input, first, EdgeKind::Continuation, block);
                    inputs.push(input);
                }
                self.stacks[stack].push(inputs);
            }
            _ => {
                for input in self.stacks[stack].pop().unwrap_or_default() {
                    self.flow(first, input, EdgeKind::Revival, block);
                    self.live.push(input);
                }
            }
        }
        self.live.push(first);
    }

    fn relatives_of(&self, ids: &[TokenId]) -> Vec<Relative> {
        self.relatives.values().filter(|it| ids.contains(&it.of)).copied().collect()
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_shape_stands_once_and_backing_flows_downward(steps in vec((0..5u8, vec(any::<Index>(), 2..16)), 1..20)) {
        let mut collection = Collection::default();
        for _ in 0..6 {
            collection.issue();
        }
        for ((operation, picks), block) in steps.iter().zip(1..) {
            collection.apply(*operation, picks, block);
        }
        for centre in (0..collection.stacks.len() as u64).map(TokenId::from) {
            let family = Family::gather(centre, &mut |ids| Ok(collection.relatives_of(ids))).unwrap();
            let shown: Vec<TokenId> = family.members.iter().filter_map(Member::id).collect();
            prop_assert_eq!(shown.iter().collect::<BTreeSet<_>>().len(), shown.len());

            let folded = |member: &Member| match member {
                Member::Fold { of, hidden } if *of == centre => *hidden,
                _ => 0,
            };
            let absent = collection.relatives_of(&[centre]).iter().filter(|it| !shown.contains(&it.id)).count();
            prop_assert_eq!(family.members.iter().map(folded).sum::<usize>(), absent);

            let standing = collection.relatives_of(&shown).into_iter().filter(|it| it.kind != EdgeKind::Revival);
            for flow in standing.filter(|it| it.way == Way::Descent && shown.contains(&it.id)) {
                let ends = |from: usize, to: usize| (family.members[from].id(), family.members[to].id());
                prop_assert!(family.links.iter().any(|link| ends(link.from, link.to) == (Some(flow.of), Some(flow.id))));
            }

            let Placing { places, steps } = Placing::of(&family);
            prop_assert_eq!((places[0].x, places[0].row), (0, 0));
            prop_assert!(steps.iter().all(|step| places[step.to].row == places[step.from].row + 1));
            for (index, place) in places[..family.members.len()].iter().enumerate() {
                prop_assert!(index == 0 || steps.iter().any(|step| step.from == index || step.to == index));
                let overlaps = places[..index].iter().any(|other| other.row == place.row && (other.x - place.x).abs() < COLUMN_WIDTH);
                prop_assert!(!overlaps);
            }
        }
    }
}
