//! A document's language, as a lower-case primary tag such as `en`.

use super::blocks::cut;

/// More text than this makes a guess slower but no surer.
const SAMPLE_LENGTH: usize = 2000;

/// Each of whatlang's three-letter codes, followed by the tag that pages use.
const TAGS: &str = "afr af aka ak amh am ara ar aze az bel be ben bn bul bg cat ca ces cs cmn zh cym cy dan da \
    deu de ell el eng en epo eo est et fin fi fra fr guj gu heb he hin hi hrv hr hun hu hye hy ind id ita it \
    jav jv jpn ja kan kn kat ka khm km kor ko lat la lav lv lit lt mal ml mar mr mkd mk mya my nep ne nld nl \
    nob no ori or pan pa pes fa pol pl por pt ron ro rus ru sin si slk sk slv sl sna sn spa es srp sr swe sv \
    tam ta tel te tgl tl tha th tuk tk tur tr ukr uk urd ur uzb uz vie vi yid yi zul zu";

/// The primary tag of the first language in a value such as `de-AT, en`.
pub(super) fn primary_tag(value: &str) -> Option<String> {
    let tag = value.trim_start().split(|c: char| !c.is_alphanumeric()).next()?;
    let is_tag = matches!(tag.len(), 2 | 3) && tag.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_tag.then(|| tag.to_ascii_lowercase())
}

/// The language of a text, if that is clear.
pub(super) fn guess(text: &str) -> Option<&'static str> {
    tag_of(whatlang::detect(cut(text, SAMPLE_LENGTH)).filter(whatlang::Info::is_reliable)?.lang())
}

fn tag_of(language: whatlang::Lang) -> Option<&'static str> {
    TAGS.split(' ').skip_while(|&code| code != language.code()).nth(1)
}

#[cfg(test)]
mod tests {
    use super::{primary_tag, tag_of};

    #[test]
    fn every_language_that_can_be_guessed_has_a_tag() {
        for &language in whatlang::Lang::all() {
            assert_eq!(tag_of(language).map(str::len), Some(2), "{language}");
        }
    }

    #[test]
    fn only_the_first_primary_tag_counts() {
        assert_eq!(primary_tag(" PT_br, en").as_deref(), Some("pt"));
        assert_eq!([primary_tag(""), primary_tag("{{lang}}"), primary_tag("English")], [None, None, None]);
    }
}
