//! Places for the labels of points, such that they cover neither each other nor a labelled point.

use std::ops::Range;

type Pixel = (i32, i32);

const HEIGHT: i32 = 13;
const DOT: i32 = 10;
/// The gaps between a point and its label that are tried, nearest first.
pub(super) const GAPS: [i32; 5] = [6, 16, 28, 42, 58];

#[derive(Debug, Clone, Copy)]
struct Area {
    centre: Pixel,
    size: Pixel,
}

impl Area {
    fn meets(&self, other: &Self) -> bool {
        2 * (self.centre.0 - other.centre.0).abs() < self.size.0 + other.size.0
            && 2 * (self.centre.1 - other.centre.1).abs() < self.size.1 + other.size.1
    }

    fn is_within(&self, (across, down): &(Range<i32>, Range<i32>)) -> bool {
        let fits = |range: &Range<i32>, centre: i32, size: i32| {
            range.contains(&(centre - size / 2)) && range.contains(&(centre + size / 2))
        };
        fits(across, self.centre.0, self.size.0) && fits(down, self.centre.1, self.size.1)
    }
}

/// For each point and the width of its label: the label's centre, and the spot on its edge nearest the point.
pub(super) fn place(labels: &[(Pixel, i32)], bounds: &(Range<i32>, Range<i32>)) -> Vec<(Pixel, Pixel)> {
    let mut taken: Vec<Area> = labels.iter().map(|&(centre, _)| Area { centre, size: (DOT, DOT) }).collect();
    let directions = [(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (1, 1), (-1, -1), (-1, 1)];
    let place = |&((x, y), width): &(Pixel, i32)| {
        let candidate = |gap: i32, (right, down): Pixel| {
            let edge = (x + right * gap, y + down * gap);
            let centre = (edge.0 + right * (width + 1) / 2, edge.1 + down * (HEIGHT + 1) / 2);
            (Area { centre, size: (width, HEIGHT) }, edge)
        };
        let (area, edge) =
            (GAPS.iter().flat_map(|&gap| directions.map(|direction| candidate(gap, direction))))
                .find(|(area, _)| area.is_within(bounds) && !taken.iter().any(|other| area.meets(other)))
                .unwrap_or(candidate(GAPS[0], directions[0]));
        taken.push(area);
        (area.centre, edge)
    };
    labels.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_labels_in_a_corner_stay_apart_and_inside() {
        let bounds = (0..400, 0..300);
        let labels = [(20, 280), (22, 281), (22, 281), (30, 275), (25, 270)].map(|point| (point, 40));
        let areas: Vec<_> = place(&labels, &bounds)
            .into_iter()
            .map(|(centre, _)| Area { centre, size: (40, HEIGHT) })
            .collect();
        for (index, area) in areas.iter().enumerate() {
            assert!(area.is_within(&bounds), "{area:?}");
            assert!(!areas[..index].iter().any(|other| area.meets(other)), "{area:?}");
        }
    }
}
