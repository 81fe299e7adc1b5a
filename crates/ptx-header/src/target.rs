//! The target table: which PTX version each GPU architecture needs.

use std::fmt;

/// A version of the PTX instruction set, as written after `.version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IsaVersion {
    major: u32,
    minor: u32,
}

/// PTX versions, the CUDA release that brought each (1000 × major + 10 × minor), and that release's
/// driver branch, from NVIDIA's PTX ISA manual. A version that is not listed counts as the next.
const RELEASES: [(IsaVersion, u32, u32); 21] = [
    (isa(6, 0), 9000, 384),
    (isa(6, 3), 10000, 400),
    (isa(7, 0), 11000, 445),
    (isa(7, 1), 11010, 455),
    (isa(7, 4), 11040, 470),
    (isa(7, 5), 11050, 495),
    (isa(7, 8), 11080, 520),
    (isa(8, 0), 12000, 525),
    (isa(8, 1), 12010, 530),
    (isa(8, 2), 12020, 535),
    (isa(8, 3), 12030, 545),
    (isa(8, 4), 12040, 550),
    (isa(8, 5), 12050, 555),
    (isa(8, 6), 12070, 565),
    (isa(8, 7), 12080, 570),
    (isa(8, 8), 12090, 575),
    (isa(9, 0), 13000, 580),
    (isa(9, 1), 13010, 590),
    (isa(9, 2), 13020, 595),
    (isa(9, 3), 13030, 610),
    (isa(9, 4), 13040, 615),
];

pub(crate) const fn isa(major: u32, minor: u32) -> IsaVersion {
    IsaVersion { major, minor }
}

impl IsaVersion {
    /// Whether a driver that reports `cuda_version` (12040 for CUDA 12.4) reads this version.
    pub fn is_read_by(self, cuda_version: u32) -> bool {
        self.release().0 <= cuda_version
    }

    /// The oldest driver branch that reads this version: 550 stands for r550.
    pub fn driver_branch(self) -> u32 {
        self.release().1
    }

    fn release(self) -> (u32, u32) {
        let mut releases = RELEASES.into_iter();
        let first = releases.find(|&(version, ..)| version >= self);
        let (_, cuda, branch) = first.expect("every version in use is released");
        (cuda, branch)
    }
}

impl fmt::Display for IsaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A GPU architecture that PTX can name, such as `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    sm: u32,
    introduced: IsaVersion,
}

const fn target(sm: u32, introduced: IsaVersion) -> Target {
    Target { sm, introduced }
}

const TARGETS: [Target; 22] = [
    target(50, isa(4, 0)),
    target(52, isa(4, 1)),
    target(53, isa(4, 2)),
    target(60, isa(5, 0)),
    target(61, isa(5, 0)),
    target(62, isa(5, 0)),
    target(70, isa(6, 0)),
    target(72, isa(6, 1)),
    target(75, isa(6, 3)),
    target(80, isa(7, 0)),
    target(86, isa(7, 1)),
    target(87, isa(7, 4)),
    target(88, isa(9, 0)),
    target(89, isa(7, 8)),
    target(90, isa(7, 8)),
    target(100, isa(8, 6)),
    target(101, isa(8, 6)),
    target(103, isa(8, 8)),
    target(107, isa(9, 4)),
    target(110, isa(9, 0)),
    target(120, isa(8, 7)),
    target(121, isa(8, 8)),
];

impl Target {
    /// The oldest SM that kernels run on: they rely on its memory model.
    pub const OLDEST_SUPPORTED_SM: u32 = 70;

    /// The target for a GPU: its own, or else the newest older one. Below sm_50 that is sm_50.
    pub fn for_sm(sm: u32) -> Self {
        Self::all().rfind(|t| t.sm <= sm).unwrap_or(TARGETS[0])
    }

    /// Every known target, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        TARGETS.into_iter()
    }

    /// The number after `sm_`.
    pub fn sm(self) -> u32 {
        self.sm
    }

    /// The version that introduced this target. ptxas rejects anything lower.
    pub fn introduced(self) -> IsaVersion {
        self.introduced
    }

    /// The version that we choose for this generation, unless the driver is older.
    pub fn tier(self) -> IsaVersion {
        match self.sm {
            100.. => isa(8, 7),
            90.. => isa(8, 4),
            80.. => isa(8, 0),
            _ => isa(7, 5),
        }
    }

    pub(crate) fn header(self, version: IsaVersion) -> String {
        format!(".version {version}\n.target {self}\n.address_size 64\n\n")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.sm)
    }
}

/// The opening lines of a PTX module for a GPU of the given SM.
///
/// The version is the higher of the target's [tier](Target::tier) and the version that
/// [introduced](Target::introduced) it.
///
/// ```
/// assert_eq!(
///     ptx_header::ptx_header(90),
///     ".version 8.4\n.target sm_90\n.address_size 64\n\n"
/// );
/// ```
pub fn ptx_header(sm: u32) -> String {
    let target = Target::for_sm(sm);
    target.header(target.tier().max(target.introduced))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_tier_unless_the_target_is_newer() {
        let cases = [
            (75, "7.5", 75),
            (86, "8.0", 86),
            (88, "9.0", 88),
            (89, "8.0", 89),
            (100, "8.7", 100),
            (103, "8.8", 103),
            (121, "8.8", 121),
            (95, "8.4", 90),
            (u32::MAX, "8.8", 121),
            (0, "7.5", 50),
        ];
        for (sm, version, target) in cases {
            let expected = format!(".version {version}\n.target sm_{target}\n.address_size 64\n\n");
            assert_eq!(ptx_header(sm), expected);
        }
    }

    #[test]
    fn a_driver_reads_its_own_release_and_older_ones() {
        assert!(isa(8, 4).is_read_by(12040) && isa(8, 4).is_read_by(13000));
        assert!(!isa(8, 4).is_read_by(12030));
        assert_eq!(isa(8, 4).driver_branch(), 550);
        assert!(Target::all().all(|t| t.introduced().is_read_by(13040)));
    }
}
