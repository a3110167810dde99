"""What labels look like: samples' barcodes and accessions, features' ids, and gene symbols."""

import re
from collections.abc import Sequence

from ajive_cli.runtime.patterns import regex

_SAMPLE_ID = regex(
    r"(TCGA|TARGET|GTEX|C3[LN])[-._]|(GSM|[SED]RR|ACH[-.]|MB[-.]|HG|NA|SAM[NED]A?)\d{4}|[ACGT]{16}([-._]\d|$)"
    r"|X?\d{10,12}_R\d\dC\d\d|(?i:(sample|patient|subject|donor|participant|mouse).?\d|.*\.(bam|cel|mzml|mzxml|raw)$)"
)
_FEATURE_ID = regex(
    r"ENS[A-Z]*[GTP]\d{6}|cg\d{8}|(hsa|mmu)[-.]|ILMN_\d|X?\d+(_[a-z])?_at$|A_\d\d_P\d|[NX][MRP]_\d{6}|rs\d{3}"
    r"|chr\w{1,2}[-:_]\d{3}|[dkpcofgs]__|HMDB\d|OID\d{5}|(sp|tr)\||M\d+T\d+|(?i:(gene|feature|otu|asv).?\d)"
)
#: Large families, and the genes that panels and examples seldom lack. The first group names the family.
_GENE_SYMBOL = regex(
    r"(ZNF|SLC|M?RP[LS]|KRT|COL|CD|IL|CXC[LR]|CC[LRN]|MMP|TMEM|FAM|LINC|CYP|ABC|HLA|NDUF|ATP|PSM|EIF|RAB|USP|TRIM|DDX"
    r"|GPR|KCN|CDKN?|CDH|MAP\dK|MAPK|AKT|ERBB|FGFR?|IGF|TGFB|WNT|SOX|FOX|HOX|GATA|STAT|SMAD|NOTCH|BCL|CASP|BRCA|PIK|TNF"
    r"|ITG|SERPIN|ADAMT?S?|ALDH|HSP|UBE|ANXA|JAK|IDH|ESR|RB|NF|MDM|TP|ARID|KMT|DNMT)[-.]?[A-Z]{0,3}\d+[A-Z]{0,2}\d*"
    r"|(EGFR|[KNH]RAS|BRAF|PTEN|MYCN?|APC|ATM|MET|ALK|RET|KIT|VHL|MTOR|PGR|AR|TERT|VEGFA|GAPDH|ACTB|B2M|ALB|VIM|FN1"
    r"|APO[A-E]\d?|XIST|MALAT1|CTNNB1|MKI67|PTPRC|EPCAM|IFNG|JUN|FOS|SRC|A1BG|A2M)|C\d+(orf)\d+",
    re.IGNORECASE,
)
#: Names that are more often those of samples than of features, and the reverse. They only break a tie.
_USUAL_SAMPLE = regex(r"(s|pt|pat|subj|cell|case|ctrl|control|wt|ko|tumou?r|normal)[-._ ]?\d", re.IGNORECASE)
_USUAL_FEATURE = regex(r"(g|f|feat|var|prot|protein|met|metabolite|lipid|probe|peak|snp)[-._ ]?\d", re.IGNORECASE)
_SEEN, _LEAST_FAMILIES, _LEAST_SYMBOLS = 120, 4, 0.05


def kind_by_look(labels: Sequence[str]) -> tuple[str, str] | None:
    """``sample`` or ``feature``, and a label that shows it."""
    seen = spread(labels)
    for kind, style in ("feature", _FEATURE_ID), ("sample", _SAMPLE_ID):
        if _mostly(style, seen):
            return kind, next(filter(style.match, seen))
    symbols = [found for label in seen if (found := _GENE_SYMBOL.fullmatch(re.split(r"[| ]", label)[0]))]
    families = {found[found.lastindex or 0].upper() for found in symbols}
    if len(families) >= _LEAST_FAMILIES and len(symbols) >= _LEAST_SYMBOLS * len(seen):
        return "feature", symbols[0].string
    return None


def usual_kind(labels: Sequence[str]) -> tuple[str, str] | None:
    seen, styles = spread(labels), {"sample": _USUAL_SAMPLE, "feature": _USUAL_FEATURE}
    return next(((kind, seen[-1]) for kind, style in styles.items() if _mostly(style, seen)), None)


def spread(labels: Sequence[str]) -> Sequence[str]:
    """Enough of them to judge by, from the first to the last."""
    return labels[:: max(len(labels) // _SEEN, 1)]


def _mostly(style: re.Pattern[str], labels: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(style.match, labels))) > len(labels)
