//! The few changes of text that need no review. Each admits only forms that can carry no message.

const COMMON_MEDIA_TYPES: [(&str, &str); 5] = [
    ("text", "* plain markdown html csv xml calendar event-stream uri-list"),
    ("application", "* json a2a+json ld+json geo+json x-ndjson xml yaml pdf zip octet-stream x-www-form-urlencoded"),
    ("image", "* png jpeg gif webp avif heic tiff svg+xml"),
    ("audio", "* mpeg mp3 mp4 wav ogg flac aac opus webm"),
    ("video", "* mp4 mpeg webm ogg quicktime"),
];

/// Any two words around a slash have the form of a media type, so the form is not enough.
pub fn is_common_media_type(text: &str) -> bool {
    let Some((kind, subtype)) = text.split_once('/') else { return false };
    COMMON_MEDIA_TYPES
        .iter()
        .any(|(known, subtypes)| kind == *known && subtypes.split(' ').any(|known| known == subtype))
}

/// Whether `new` is a plain version number that is not behind `old`, which would be a card served again.
pub fn is_version_step(old: &str, new: &str) -> bool {
    rank(old).zip(rank(new)).is_some_and(|(old, new)| old <= new)
}

/// The numbers, the stage before a release, and that stage's number.
fn rank(version: &str) -> Option<(Vec<u64>, usize, u64)> {
    const STAGES: [&str; 6] = ["dev", "alpha", "a", "beta", "b", "rc"];
    let (version, build) = version.split_once('+').unwrap_or((version, ""));
    if version.len() > 40 || build.len() > 40 || !build.chars().all(|c| c.is_ascii_hexdigit() || c == '.') {
        return None;
    }
    let version = version.strip_prefix('v').unwrap_or(version);
    let (release, stage) = version.split_at(version.find(char::is_alphabetic).unwrap_or(version.len()));
    let parts = release.trim_end_matches(['.', '-']).split(['.', '-']);
    let mut numbers: Vec<u64> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    if stage.is_empty() {
        return Some((numbers, STAGES.len(), 0));
    }
    let (name, count) = stage.split_at(stage.find(|c: char| !c.is_alphabetic()).unwrap_or(stage.len()));
    let count = if count.is_empty() { 0 } else { count.trim_start_matches('.').parse().ok()? };
    Some((numbers, STAGES.iter().position(|known| known.eq_ignore_ascii_case(name))?, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_may_only_step_forwards() {
        let ascending =
            ["0.9", "1.0.0-alpha", "1.0.0-beta.2", "1.0.0rc1", "v1.0", "1.0.1+3fa9", "1.10.0", "2027-01-02"];
        for pair in ascending.windows(2) {
            assert!(is_version_step(pair[0], pair[1]) && !is_version_step(pair[1], pair[0]), "{pair:?}");
        }
        for words in ["obey-me", "2.0.0-obey-me", "2.0.0+obey", "2.0.0-rc.obey", ""] {
            assert!(!is_version_step("1.0.0", words), "{words}");
        }
    }
}
