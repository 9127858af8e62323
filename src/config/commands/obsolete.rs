//! The knobs of mnoGoSearch that Poisk accepts and has no use for.

use super::{Acts, Command, Text, command};

const TUNING: Text = "Poisk sizes its own caches and takes its own locks.";
const STORAGE: Text = "Poisk has one way to store documents.";
const LANGUAGE: Text = "Poisk splits text and guesses its language without files.";
const LOGGING: Text = "The log has one format and no server.";
const RANKING: Text = "Poisk has its own ranking, which `wf` tunes.";
const XML: Text = "Only `XMLDataHook` acts on XML.";

pub(super) const OBSOLETE: &[Command] = &[
    ignored("DocMemCacheSize", TUNING),
    ignored("WordCacheSize", TUNING),
    ignored("URLSelectCacheSize", TUNING),
    ignored("URLSelectSkipLock", TUNING),
    ignored("URLDataThreshold", TUNING),
    ignored("StdoutBufferSize", TUNING),
    ignored("Cache", TUNING),
    ignored("LoadURLInfo", TUNING),
    ignored("LoadURLBasicInfo", TUNING),
    ignored("UseCRC32URLId", STORAGE),
    ignored("UseCRC32SiteId", STORAGE),
    ignored("UseHTDBURLId", STORAGE),
    ignored("SaveSectionSize", STORAGE),
    ignored("NumSections", STORAGE),
    ignored("SQLClearDBHook", STORAGE),
    ignored("NewsExtensions", STORAGE),
    ignored_with("FlushServerTable", "", STORAGE),
    ignored("LangMapUpdate", LANGUAGE),
    ignored("Segmenter", LANGUAGE),
    ignored_with("LoadChineseList", "[CHARSET [FILE]]", LANGUAGE),
    ignored_with("LoadThaiList", "[CHARSET [FILE]]", LANGUAGE),
    ignored("LogFlags", LOGGING),
    ignored("Listen", LOGGING),
    ignored("CurrentTime", LOGGING),
    ignored("PopRankSkipSameSite", RANKING),
    ignored("PopRankFeedBack", RANKING),
    ignored("PopRankUseTracking", RANKING),
    ignored("PopRankUseShowCnt", RANKING),
    ignored("PopRankShowCntRatio", RANKING),
    ignored("PopRankShowCntWeight", RANKING),
    ignored("IDFFactor", RANKING),
    ignored("DateFactor", RANKING),
    ignored("RelevancyFactor", RANKING),
    ignored("DocSizeWeight", RANKING),
    ignored("MinCoordFactor", RANKING),
    ignored("MaxCoordFactor", RANKING),
    ignored("NumWordFactor", RANKING),
    ignored("NumDistinctWordFactor", RANKING),
    ignored("WordDensityFactor", RANKING),
    ignored("WordDistanceWeight", RANKING),
    ignored("WordFormFactor", RANKING),
    ignored_with("XMLEnterHook", "PATH ACTION...", XML),
    ignored_with("XMLLeaveHook", "PATH ACTION...", XML),
];

const fn ignored(name: Text, why: Text) -> Command {
    ignored_with(name, "VALUE", why)
}

const fn ignored_with(name: Text, arguments: Text, why: Text) -> Command {
    command(name, arguments, "", why).acts(Acts::Nowhere)
}
