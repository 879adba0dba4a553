//! Text from outside, made fit to show.

/// At most `most` characters of `text`, made safe for a terminal or a log line.
pub fn excerpt(text: &str, most: usize) -> String {
    let mut shown: String = text.chars().take(most).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(most).is_some() {
        shown.push('…');
    }
    shown
}

/// An error's message, followed by the messages of its causes.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        text += &format!(": {cause}");
    }
    excerpt(&text, 400)
}
