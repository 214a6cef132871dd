"""What cottoneye says of a lot, in English and Simplified Chinese."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
_MAX_LISTED = 6


@dataclass(frozen=True)
class Note:
    """A message that can be put in either language. Every verdict is also a key."""

    key: str
    values: dict[str, Any] = field(default_factory=dict)

    def text(self, language: Language = "en") -> str:
        values = {name: _worded(value, language) for name, value in self.values.items()}
        return TEXTS[self.key][LANGUAGES.index(language)].format(**values)


def _worded(value: Any, language: Language) -> Any:
    if isinstance(value, Note):
        return value.text(language)
    return listed(value, language) if isinstance(value, list) else value


def percent(share: float, rounding: Callable[[float], float] = np.rint) -> str:
    """An interval's ends are rounded outwards, so that what is printed never contradicts the verdict."""
    return f"{rounding(round(share * 1000, 4)) / 10:.1f}%"


def listed(names: list[str], language: Language = "en") -> str:
    shown = Note("comma").text(language).join(names[:_MAX_LISTED])
    if len(names) <= _MAX_LISTED:
        return shown
    return Note("and_more", {"shown": shown, "more": len(names) - _MAX_LISTED}).text(language)


_SHARE = (
    "{what} is {share} (95% interval {low} to {high})",
    "{what}为 {share}（95% 区间 {low} 至 {high}）",
)

TEXTS: dict[str, tuple[str, str]] = {
    "comma": (", ", "、"),
    "and_more": ("{shown} and {more:,} more", "{shown} 及另外 {more:,} 个"),
    # Verdicts and their grounds.
    "pass": ("Pass", "合格"),
    "fail": ("Fail", "不合格"),
    "undecided": ("Undecided", "待定"),
    "withheld": ("Withheld", "不予判定"),
    "no_limit": ("No limit set", "未设限值"),
    "share_counted": ("The damaged share as counted", "计数所得破损率"),
    "share_estimated": ("The damaged share as estimated from the spot check", "由抽查估计的破损率"),
    "grounds_pass": (_SHARE[0] + ", within the limit of {limit:g}%.", _SHARE[1] + "，未超过限值 {limit:g}%。"),
    "grounds_fail": (_SHARE[0] + ", above the limit of {limit:g}%.", _SHARE[1] + "，高于限值 {limit:g}%。"),
    "grounds_undecided": (
        _SHARE[0] + ", which could lie on either side of the limit of {limit:g}%.",
        _SHARE[1] + "，尚不能确定是否超过限值 {limit:g}%。",
    ),
    "grounds_no_limit": (_SHARE[0] + ".", _SHARE[1] + "。"),
    "no_share": (
        "The counts below cannot be trusted as the lot's damaged share.",
        "下列计数不能作为该批种子的破损率。",
    ),
    # Whose result it is.
    "by_machine": ("This is the machine's result alone: nobody has checked it.", "这仅是机器的结果，未经人工抽查。"),
    "by_machine_reviewed": (
        "This is the machine's result, with no spot check. Seeds reviewed by {analysts}: {reviewed:,} of {seeds:,}.",
        "这是机器的结果，未经抽查。{analysts}复核了 {seeds:,} 粒种子中的 {reviewed:,} 粒。",
    ),
    "by_check": (
        "Checked by {analysts} on {reviewed:,} of the {seeds:,} seeds. The result does not rest on the model.",
        "{analysts}抽查了 {seeds:,} 粒种子中的 {reviewed:,} 粒。该结果不依赖模型。",
    ),
    "unnamed": ("an unnamed analyst", "未署名的检验员"),
    # Why a verdict is withheld.
    "no_seeds": ("No seeds were found in the photos.", "照片中未找到种子。"),
    "often_empty": (
        "No seed was found in {count:,} of the photos, and missed seeds may be the most damaged. Add those seeds in "
        "review, or photograph them again, or leave out the photos that are really empty.",
        "有 {count:,} 张照片中未找到种子，而漏检的可能正是破损最重的种子。请在复核时补上这些种子、重新拍摄，"
        "或去掉确实没有种子的照片。",
    ),
    "single_photo": (
        "The model was taught from a single photo of: {grades}. It may have learned that photo's lighting, so it has "
        "no honest score. Add a second photo of each, with other seeds, and teach again; or make a spot check.",
        "以下等级只用了一张照片来教模型：{grades}。模型学到的可能只是该照片的光照，因此没有可信的评分。"
        "请为每个等级再添加一张不同种子的照片并重新教学，或进行抽查。",
    ),
    "other_finder": (
        "The model's error rates were measured with another seed finder, so they do not hold here. Teach it again "
        "from the same photos, or make a spot check.",
        "该模型的误差率是用另一个种子查找器测得的，在此不适用。请用原照片重新教学，或进行抽查。",
    ),
    "learned": (
        "{count:,} of the {seeds:,} seeds are in photos that the model learned from, where its measured error rates do "
        "not hold. Photograph a new sample, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒位于模型学习过的照片中，其测得的误差率不适用。请重新取样拍摄，或进行抽查。",
    ),
    "unscored": (
        "The model has not been checked on seeds of every grade that it did not learn from. Train it again "
        "with a validation part that holds every grade, or make a spot check.",
        "模型尚未在未学习过的各等级种子上得到检验。请用包含所有等级的验证集重新训练，或进行抽查。",
    ),
    "useless": (
        "On held-out seeds, the model did not tell damaged from sound better than chance. Teach it again with more "
        "seeds and sharper photos, or make a spot check.",
        "在留出的种子上，模型区分破损与完好的能力并不优于随机猜测。请用更多种子和更清晰的照片重新教学，或进行抽查。",
    ),
    "unlike_colour": (
        "{count:,} of {seeds:,} seeds are unlike those that the model learned from: their colour suggests another "
        "coat, another crop or other lighting. Teach a model on seeds like these, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒与模型学习过的种子不同：从颜色看，可能是包衣、作物或光照不同。"
        "请用同类种子重新教学，或进行抽查。",
    ),
    "unlike_lighting": (
        "{count:,} of {seeds:,} seeds are unlike those that the model learned from: seeds and ground have both "
        "changed colour, as under other lighting. Photograph them as for teaching, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒与模型学习过的种子不同：种子和背景的颜色同时改变，可能是光照不同。"
        "请按教学时的条件重新拍摄，或进行抽查。",
    ),
    "unlike_shape": (
        "{count:,} of {seeds:,} seeds are unlike those that the model learned from: their shape suggests another "
        "crop. Teach a model on seeds like these, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒与模型学习过的种子不同：从形状看，可能是另一种作物。"
        "请用同类种子重新教学，或进行抽查。",
    ),
    "unlike_ground": (
        "{count:,} of {seeds:,} seeds lie on a ground unlike any that the model learned from, where its error rates "
        "are unknown. Photograph them on the ground used for teaching, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒所在的背景与教学照片不同，模型在这种背景下的误差率未知。"
        "请在教学所用的背景上重新拍摄，或进行抽查。",
    ),
    "unlike_small": (
        "{count:,} of {seeds:,} seeds have far fewer pixels than those that the model learned from, so fine damage may "
        "not show. Move closer or use the full-size photos, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒的像素远少于教学种子，细小的破损可能看不出来。"
        "请靠近拍摄或使用原尺寸照片，或进行抽查。",
    ),
    "unlike_large": (
        "{count:,} of {seeds:,} seeds have far more pixels than those that the model learned from, and show detail "
        "that it never saw. Teach it again from photos like these, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒的像素远多于教学种子，显示出模型未见过的细节。"
        "请用同类照片重新教学，或进行抽查。",
    ),
    "unlike_exposure": (
        "{count:,} of {seeds:,} seeds are darker, paler or of another hue than those that the model learned from. "
        "Set the lamp, exposure and white balance as for teaching, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒比教学种子更暗、更亮或色调不同。"
        "请按教学时的条件设置灯光、曝光和白平衡，或进行抽查。",
    ),
    "unlike_blur": (
        "{count:,} of {seeds:,} seeds are in photos that are less sharp than the teaching photos, so fine damage may "
        "not show. Focus, hold the camera still and photograph them again, or make a spot check.",
        "{seeds:,} 粒种子中有 {count:,} 粒所在的照片不如教学照片清晰，细小的破损可能看不出来。"
        "请对焦并稳住相机重新拍摄，或进行抽查。",
    ),
    "unsure": (
        "The model is unsure of {seen} of these seeds, against {usual} when it was checked. The lot may hold damage "
        "that it was never taught, or be photographed differently. Make a spot check, and teach it what you find.",
        "模型对其中 {seen} 的种子没有把握，而检验模型时只有 {usual}。该批可能含有未教过的破损类型，或拍摄条件不同。"
        "请进行抽查，并用抽查结果继续教学。",
    ),
    "missed_damage": (
        "Review found damage in {count:,} seeds that the model called sound, more than its measured error rates allow. "
        "There may be more. Make a spot check.",
        "复核发现 {count:,} 粒被模型判为完好的种子有破损，超出其测得的误差率，可能还有更多。请进行抽查。",
    ),
    # What would settle a lot.
    "add_missed": (
        "First see to the photos in which no seed was found ({count:,}): add their seeds in review, or grade the lot "
        "without those that are really empty.",
        "先处理未找到种子的 {count:,} 张照片：在复核时补上其中的种子，或去掉确实没有种子的照片后重新分级。",
    ),
    "split_heaps": (
        "First see to the heaps ({count:,}): spread them and photograph the tray again, or add their seeds in review "
        "and mark each heap as not a seed.",
        "先处理 {count:,} 处堆叠：摊开后重新拍摄，或在复核时补上其中的种子并将该处标为非种子。",
    ),
    "spot_check": (
        "A spot check of about {count:,} more seeds, which cottoneye picks.",
        "再抽查约 {count:,} 粒由 cottoneye 选定的种子。",
    ),
    "more_seeds": ("Grade more seeds from the lot: about {seeds:,} more.", "从该批中再取约 {seeds:,} 粒种子进行分级。"),
    "too_close": (
        "The share lies so near the limit that no practical number of seeds is likely to settle it.",
        "破损率与限值过于接近，在可行的样本量内很可能无法判定。",
    ),
    # Warnings.
    "drawn": (
        "This model has seen only drawings. Its result says nothing about real cotton seed.",
        "该模型只见过绘制的图像，其结果不能说明真实棉种的情况。",
    ),
    "disagree": (
        "The replicates disagree beyond chance, from {low} to {high} damaged. The sample may be poorly mixed or the "
        "photos unalike, so the interval is widened. Mix the lot and sample it again.",
        "各重复之间的差异超出随机误差，破损率从 {low} 到 {high} 不等。样品可能未混匀或拍摄条件不一，因此区间已加宽。"
        "请混匀后重新取样。",
    ),
    "copies": (
        "The same photo was given twice, and is counted once: {photos}.",
        "同一张照片重复出现，只计一次：{photos}。",
    ),
    "empty": (
        "No seeds were found in: {photos}. Each is taken to hold a missed seed, which may be sound or damaged.",
        "以下照片中未找到种子：{photos}。每张按漏检一粒种子计，该种子既可能完好也可能破损。",
    ),
    "taught_from": (
        "The model learned from these very photos, so its held-out error rates do not hold for them: {photos}.",
        "模型曾用这些照片学习，因此其留出误差率对它们不适用：{photos}。",
    ),
    "some_unlike": (
        "Seeds unlike those that the model learned from: {count:,}. Until they are reviewed, the interval allows for "
        "each being either sound or damaged.",
        "有 {count:,} 粒种子与模型学习过的不同。复核之前，区间按其既可能完好也可能破损计算。",
    ),
    "some_piece": (
        "Pieces under half a seed: {count:,}. They are not in the counts, and count against a pass until they are "
        "reviewed. Confirm each as damage, or mark it as not a seed.",
        "不足半粒的碎粒：{count:,} 个。它们未计入粒数，复核之前按不利于合格处理。请逐个确认为破损，或标为非种子。",
    ),
    "some_unsplit": (
        "Places that could not be made out as seeds, such as heaps: {count:,}. The counts are a lower bound, and what "
        "may lie there counts against a pass. Spread the seeds and photograph them again, or add them in review and "
        "mark the patch as not a seed.",
        "有 {count:,} 处无法分成单粒（如堆叠）。计数只是下限，其中可能存在的种子按不利于合格处理。"
        "请摊开后重新拍摄，或在复核时补上这些种子并将该处标为非种子。",
    ),
    "some_other": (
        "Other matter, such as chaff or a coin, which is not counted: {count:,}. What has a seed's size, and is not "
        "known as litter, counts against a pass until it is reviewed.",
        "未计入的其他物体（如杂质、硬币）：{count:,} 个。"
        "其中大小与种子相近且不属于已知杂物的，复核之前按不利于合格处理。",
    ),
    # What the finder saw, other than seeds.
    "piece": ("Piece", "碎粒"),
    "other": ("Other matter", "其他物体"),
    "unsplit": ("Unsplit", "未分开"),
    # The report.
    "finder": ("Seed finder", "种子查找器"),
    "title": ("Seed lot report", "种子批检验报告"),
    "would_settle": ("What would probably settle it", "可能得出结论的办法"),
    "damaged_share": ("Damaged share", "破损率"),
    "lot_counted": ("Counted, with 95% interval", "计数值（含 95% 区间）"),
    "lot_estimated": ("Estimated, with 95% interval", "估计值（含 95% 区间）"),
    "as_seen": ("Hollow points are the replicates as counted.", "空心点为各重复的计数值。"),
    "limit": ("Limit {limit:g}%", "限值 {limit:g}%"),
    "counts": ("Counts", "计数"),
    "replicate": ("Replicate", "重复"),
    "pooled": ("Photos of few seeds, pooled: {count:,}", "种子较少的照片（合并）：{count:,} 张"),
    "seeds": ("Seeds", "粒数"),
    "damaged_seen": ("Damaged, as seen", "观测破损率"),
    "total": ("Total", "合计"),
    "share": ("Share", "占比"),
    "truth": ("Known truth", "已知真值"),
    "counts_note": (
        "Every grade but “{sound}” counts as damaged.",
        "除“{sound}”以外的等级均计为破损。",
    ),
    "one_side": (
        "A photo shows one side of each seed. Damage on the hidden side, or inside the seed, is not counted.",
        "照片只能显示每粒种子的一面。背面或内部的损伤未计入。",
    ),
    "analyst": ("Analyst", "检验员"),
    "signature": ("Signature", "签名"),
    "date": ("Date", "日期"),
    "photos": ("Photos", "照片"),
    "first_photos": ("The first {shown:,} of {count:,}.", "共 {count:,} 张，显示前 {shown:,} 张。"),
    "photos_gone": (
        "These photos have moved or changed since grading, and are not shown: {photos}.",
        "以下照片在分级后被移动或修改，未予显示：{photos}。",
    ),
    "by_grade": ("Seeds by grade, doubtful first", "各等级的种子（存疑者在前）"),
    "crop_note": (
        "Under each seed: photo and seed number, and the model's confidence. "
        "✓ marks a reviewed seed, and ? an unfamiliar one.",
        "每粒种子下方为照片号、种子编号和模型置信度。✓ 表示已复核，? 表示与教学种子不同。",
    ),
    "most_doubtful": ("the {shown:,} most doubtful of {count:,}", "共 {count:,} 粒，显示最存疑的 {shown:,} 粒"),
    "largest": ("the {shown:,} largest of {count:,}", "共 {count:,} 个，显示最大的 {shown:,} 个"),
    "method": ("Model and method", "模型与方法"),
    "model": ("Model", "模型"),
    "learned_from": ("Learned from", "学习数据"),
    "held_out": ("On held-out seeds", "留出检验"),
    "held_out_rates": (
        "{caught:,} of {damaged:,} damaged seeds caught; {alarms:,} of {sound:,} sound seeds called damaged",
        "{damaged:,} 粒破损种子检出 {caught:,} 粒；{sound:,} 粒完好种子误判 {alarms:,} 粒",
    ),
    "no_score": ("No honest score", "没有可信的评分"),
    "method_machine": (
        "The interval is the exact binomial one of the count. It is widened, and never narrowed, for the model's "
        "held-out mistakes, for pieces and unusual seeds that nobody has looked at, and for replicates that disagree.",
        "区间为计数的精确二项区间，并因模型的留出误差、未经查看的碎粒和异常种子以及各重复之间的差异而加宽，绝不收窄。",
    ),
    "method_checked": (
        "The analyst looked at the seeds called damaged or unusual, and then at others in a fixed random order. The "
        "interval is the exact binomial one, widened for all the damage that the seeds not looked at could plausibly "
        "hold, and for replicates that disagree. It holds wherever the check stops.",
        "检验员先查看被判为破损或异常的种子，再按固定的随机顺序查看其余种子。区间为精确二项区间，"
        "并因未查看的种子中可能存在的破损以及各重复之间的差异而加宽。无论抽查在何处停止，区间都成立。",
    ),
    "method_rule": (
        "It assumes that the seeds were drawn at random from the lot. A lot passes only if the whole interval is "
        "within the limit, and fails only if the whole interval is above it.",
        "区间假定种子是从该批中随机抽取的。整个区间不超过限值才判为合格，整个区间高于限值才判为不合格。",
    ),
}
