"""What the aligner knows of English and of AMR's conventions, beyond what spelling shows."""


def _table(text: str) -> dict[str, tuple[str, ...]]:
    """Read `key: word word; key: ...`. An underscore joins the words of a phrase."""
    entries = (entry.split(": ") for entry in text.split(";"))
    return {key.strip(): tuple(words.split()) for key, words in entries}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Inflections and derivations that no stemmer finds, by the concept's stem.
FORMS = _table("""
    be: am is are was were been being; have: has had having 've; do: does did done; go: goes went gone;
    arise: arose arisen; awake: awoke; bear: bore born borne birth; beat: beaten; become: became;
    begin: began begun; bend: bent; bind: bound; bite: bit bitten; bleed: bled blood; blow: blew blown;
    break: broke broken; breed: bred; bring: brought; build: built; buy: bought; catch: caught;
    choose: chose chosen choice; come: came; creep: crept; deal: dealt; dig: dug; draw: drew drawn;
    drink: drank drunk; drive: drove driven; eat: ate eaten; fall: fell fallen; feed: fed; feel: felt;
    fight: fought; find: found; flee: fled; fly: flew flown flight; forbid: forbade;
    forget: forgot forgotten; forgive: forgave; freeze: froze frozen; get: got gotten;
    give: gave given gift; grow: grew grown growth; hang: hung; hear: heard; hide: hid hidden; hold: held;
    keep: kept; know: knew known knowledge; lay: laid; lead: led; leave: left; lend: lent;
    lie: lay lain lying liar; light: lit; lose: lost loss; make: made; mean: meant; meet: met;
    mistake: mistook; pay: paid; ride: rode ridden; ring: rang rung; rise: rose risen; run: ran; say: said;
    see: saw seen sight; seek: sought; sell: sold sale sales; send: sent; shake: shook; shine: shone;
    shoot: shot; sing: sang sung song songs; sink: sank sunk; sit: sat; sleep: slept asleep; slide: slid;
    speak: spoke spoken speech; spend: spent; spin: spun; spring: sprang; stand: stood; steal: stole stolen;
    stick: stuck; strike: struck; swear: swore sworn; sweep: swept; swim: swam; swing: swung;
    take: took taken; teach: taught; tear: tore torn; tell: told; think: thought thoughts;
    throw: threw thrown; understand: understood; wake: woke woken awake; wear: wore worn; weep: wept;
    win: won; wind: wound; withdraw: withdrew; write: wrote written; die: death deaths dead dying;
    live: life lives alive; believe: belief; prove: proof; succeed: success successful; decide: decision;
    good: better best well; well: better best; bad: worse worst; far: farther further farthest;
    long: length; strong: strength; high: height; deep: depth; wide: width; hot: heat; true: truth truly;
    anger: angry; hunger: hungry; pride: proud; fear: afraid; shame: ashamed; able: ability; poor: poverty;
    child: children; man: men; woman: women; foot: feet; tooth: teeth; mouse: mice; leaf: leaves;
    wife: wives; knife: knives; person: people persons; this: these; that: those; other: another else;
    i: me my mine myself; you: your yours yourself yourselves; he: him his himself;
    she: her hers herself; it: its itself; we: us our ours ourselves;
    they: them their theirs themselves; one: oneself; dollar: $; euro: €; pound: £; okay: ok;
    percentage-entity: % percent per_cent; kilometer: km; meter: m; kilogram: kg; hour: h hr; minute: min;
    figure: fig; opine: opinion; and: &
""")

# Words that evoke a concept without resembling it, likeliest first.
CUES = _table("""
    contrast: but however yet while whereas on_the_other_hand though;
    possible: can could may might able perhaps maybe cannot;
    obligate: must have_to has_to had_to necessary need; recommend: should ought better;
    permit: may can allowed let; capable: able can; likely: probably;
    cause: because so since therefore thus why for hence due_to consequently as reason then thanks_to;
    infer: so then therefore thus; resemble: like as_if as_though similar similarly as;
    amr-unknown: what who how why where when which whom whose ?; truth-value: whether if; amr-choice: or;
    request-confirmation: ? right; and: as_well_as ,; or: nor either /; multi-sentence: . -- - ! ?;
    slash: /; include: of among including; exemplify: for_example such_as instance e.g like;
    have-concession: but although though yet however despite nevertheless even_if still;
    have-condition: if unless otherwise when; have-purpose: for to; have-manner: how;
    instead-of: instead rather; be-located-at: at in on there here; be-temporally-at: when; be-from: from;
    have-part: has have; rate-entity: every per each a; relative-position: from away; sum-of: plus and;
    product-of: times; equal: as same; more: further; before: ago previously earlier;
    after: later following; now: present today; location: where place; time: when; manner: how way;
    reason: why; thing: what; person: those one ones anyone someone; mean: i.e that_is; except: but;
    have: with; own: have has; lack: without; use: with; any: no; all: whole; many: number; between: from;
    date-interval: from between since; about: approximately around; more-than: over above;
    less-than: under below; at-least: least; we: 's; +: please;
    -: not no never without nor neither non none nothing nobody nowhere hardly un
""")
CUES["and"] += (";",)
CUES["multi-sentence"] += (";", ":")
CUES["mean"] += (":", "--")

NUMBERS = {
    word: value
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
        "sixteen seventeen eighteen nineteen",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
        "none once twice thrice",
    )
    for value, word in enumerate(words.split())
} | {
    word: 20 + 10 * i
    for i, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"])
}
SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
NUMBER_CUES = _table(
    "1: a an single one each every; 2: both pair couple double; 0.5: half; -1: last; 12: noon"
)
MONTHS = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
]  # fmt: skip

NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "a")
PRONOUNS = _words("i you he she it we they")
COPULAS = _words("am is are was were be been being 's 'm 're")
DETERMINERS = _words('a an the this that these those my your his her its our their some any " (')
PREPOSITIONS = _words("""
    about above according across after against along although among around as at because before behind below
    beside between beyond by despite during for from if in inside into like near of off on onto over per
    since than though through throughout to toward towards under unless until upon via when where whether
    while with within without
""")
FUNCTION_WORDS = (
    COPULAS
    | DETERMINERS
    | PREPOSITIONS
    | _words("""
        and or but so not do does did have has had having will would shall should can could may might must
        'll 'd 've i me you he him she it we us they them there which who whom whose what how then up out
        myself yourself himself herself itself ourselves themselves
    """)
)
