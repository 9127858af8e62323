//! The names of days and months, for `Locale`.
//!
//! They are packed into one string while compiling. As tables of strings they would be thousands of
//! pointers, which the loader would have to adjust at the start of every CGI run.

macro_rules! locales {
    ($($locale:ident)*) => {
        [$({
            use pure_rust_locales::$locale::LC_TIME::{ABDAY, ABMON, DAY, MON};
            [&[stringify!($locale)], ABDAY, DAY, ABMON, MON]
        }),*]
    };
}

/// A language's first locale stands for those of its other countries.
const LOCALES: &[[&[&str]; 5]] = &locales!(
    af_ZA ar_EG az_AZ be_BY bg_BG bn_BD bs_BA ca_ES cs_CZ cy_GB da_DK de_DE de_AT el_GR eo es_ES et_EE eu_ES
    fa_IR fi_FI fo_FO fr_FR ga_IE gl_ES gu_IN he_IL hi_IN hr_HR hu_HU hy_AM id_ID is_IS it_IT ja_JP ka_GE
    kk_KZ km_KH kn_IN ko_KR ky_KG lb_LU lo_LA lt_LT lv_LV mk_MK ml_IN mn_MN mr_IN ms_MY mt_MT nb_NO ne_NP
    nl_NL nn_NO pa_IN pl_PL pt_PT pt_BR ro_RO ru_RU sk_SK sl_SI sq_AL sr_RS sv_SE sw_KE ta_IN te_IN tg_TJ
    th_TH tr_TR tt_RU uk_UA ur_PK uz_UZ vi_VN zh_CN zh_TW
);

/// A line for each locale: its name and its names, each followed by a tab.
const PACKED: &str = match str::from_utf8(&pack::<{ pack::<0>().1 }>().0) {
    Ok(packed) => packed,
    Err(_) => unreachable!(),
};

/// As much of [`PACKED`] as fits, and its whole length.
const fn pack<const N: usize>() -> ([u8; N], usize) {
    let (mut packed, mut length, mut list) = ([b'\t'; N], 0, 0);
    while list < LOCALES.as_flattened().len() {
        let mut names = LOCALES.as_flattened()[list];
        while let [name, others @ ..] = names {
            if length < N {
                packed.split_at_mut(length).1.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
            }
            (length, names) = (length + name.len() + 1, others);
        }
        list += 1;
        if list % 5 == 0 && length <= N {
            packed[length - 1] = b'\n';
        }
    }
    (packed, length)
}

/// One locale's line of [`PACKED`]. Days count from Sunday, and both they and months from 0.
#[derive(Clone, Copy)]
pub(super) struct Names(&'static str);

impl Names {
    /// For a name such as `de`, `de_AT` or `de_AT.UTF-8`. There are none for English.
    pub fn of(locale: &str) -> Option<Self> {
        let locale = locale.split(['.', '@']).next().filter(|locale| !matches!(*locale, "C" | ""))?;
        let language = |locale: &'_ str| locale.split(['_', '-']).next().map(str::to_ascii_lowercase);
        let all = || PACKED.lines().map(Self);
        let wanted = language(locale);
        (all().find(|names| names.field(0) == locale))
            .or_else(|| all().find(|names| language(names.field(0)) == wanted))
    }

    fn field(self, index: usize) -> &'static str {
        self.0.split('\t').nth(index).unwrap_or_default()
    }

    pub fn short_day(self, day: usize) -> &'static str {
        self.field(1 + day)
    }

    pub fn day(self, day: usize) -> &'static str {
        self.field(8 + day)
    }

    pub fn short_month(self, month: usize) -> &'static str {
        self.field(15 + month)
    }

    pub fn month(self, month: usize) -> &'static str {
        self.field(27 + month)
    }
}
