"""Look-alikes of the code lists that people have, against codes that collide as real ones do."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptset.errors import InputError
from conceptset.formats.choices import Choices
from conceptset.formats.read.library import read_library
from conceptset.formats.read.reader import read_sets
from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import write_xlsx
from tests.vocabularies import concept, invent

ASTHMA, DIABETES, STROKE = 317009, 201826, 381316
CONCEPTS = {
    ASTHMA: ("SNOMED", "195967001", "Asthma"),
    DIABETES: ("SNOMED", "44054006", "Type 2 diabetes mellitus"),
    STROKE: ("SNOMED", "230690007", "Cerebrovascular accident"),
    900: ("SNOMED", "25064002", "Headache"),
    10: ("ICD10CM", "J45.20", "Mild intermittent asthma, uncomplicated"),
    11: ("ICD10CM", "J45.30", "Mild persistent asthma, uncomplicated"),
    12: ("ICD10CM", "I21.4", "Non-ST elevation myocardial infarction"),
    13: ("ICD10CM", "I25.2", "Old myocardial infarction"),
    14: ("ICD10CM", "K40.1", "Bilateral inguinal hernia, with gangrene"),
    15: ("ICD10CM", "H33", "Retinal detachments and breaks"),
    16: ("ICD10CM", "I22.0", "Subsequent myocardial infarction of anterior wall"),
    17: ("ICD10CM", "H81.0", "Ménière's disease"),
    20: ("ICD9CM", "361.0", "Retinal detachment with retinal defect"),
    21: ("ICD9CM", "410.01", "Acute myocardial infarction of anterolateral wall"),
    22: ("ICD9CM", "410.11", "Acute myocardial infarction of other anterior wall"),
    23: ("ICD9CM", "800.61", "Open fracture of vault of skull"),
    24: ("ICD9CM", "401.9", "Unspecified essential hypertension"),
    25: ("ICD9CM", "038.9", "Unspecified septicemia"),
    26: ("ICD9CM", "361.1", "Retinoschisis and retinal cysts"),
    27: ("ICD9CM", "361.00", "Retinal detachment with retinal defect, unspecified"),
    30: ("ICD9Proc", "36.10", "Aortocoronary bypass for heart revascularization"),
    31: ("ICD9Proc", "38.9", "Puncture of vessel"),
    40: ("RxNorm", "4019", "Ergotamine"),
    50: ("ICD10PCS", "0210093", "Bypass Coronary Artery, One Artery"),
    60: ("HCPCS", "G0108", "Diabetes outpatient self-management training"),
    70: ("NDC", "00002143380", "Dulaglutide injection"),
}


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A site with every vocabulary here, and one without ICD-9's procedures."""

    def site(lacking):
        concepts = {
            concept_id: concept(name, vocabulary=system, code=code)
            for concept_id, (system, code, name) in CONCEPTS.items()
            if system != lacking
        }
        return invent(tmp_path_factory.mktemp("lists"), concepts, synonyms={STROKE: ["Stroke"]})

    return site(None), site("ICD9Proc")


@pytest.fixture(scope="module")
def sets(sites):
    def sets(content, site=0, **choices):
        content = json.dumps(content) if isinstance(content, dict) else content
        data = content.encode() if isinstance(content, str) else content
        return read_sets(data, "list.csv", sites[site], Choices(**choices))

    return sets


def ids(found):
    return {each.name: [item.concept_id for item in each.items] for each in found}


def test_a_name_that_lost_its_accents_does_not_speak_against_its_code(sets):
    [found] = sets("code,name\nH81.0,Ménière's disease\n".encode("cp1252"))
    assert [item.concept_id for item in found.items] == [17]


LISTS = {
    "OpenCodelists' definition": (
        "code,is_included\n195967001,+\n44054006,-\n230690007,(+)\n25064002,(-)",
        [ASTHMA, STROKE],
    ),
    "signs as a status": ("code,status\n195967001,+\n44054006,-", [ASTHMA]),
    "a claims algorithm": ("DX 410.01, 41011 (any DX on the claim)\nPX 3610", [21, 22, 30]),
    "a journal's raised dots": ("I21\u00b74, I25\u00b72", [12, 13]),
    "a range that ends in one digit": ("ICD-9-CM diagnosis,n\n361.0\u20131,4", [20, 27, 26]),
    "FHIR's bulk export": (
        "\r\n".join(
            json.dumps({"resourceType": "ValueSet", "name": code, "compose": {"include": [part]}})
            for code in ("195967001", "44054006")
            for part in [{"system": "http://snomed.info/sct", "concept": [{"code": code}]}]
        ),
        {"195967001": [ASTHMA], "44054006": [DIABETES]},
    ),
    "CALIBER": (
        "Disease,ICD10code,ICD10codeDescr,Category\n"
        "Asthma,J45.20,Mild intermittent asthma,Diagnosis of Asthma\n"
        "Asthma,J45.30,Mild persistent asthma,Diagnosis of Asthma",
        {"Asthma": [10, 11]},
    ),
    "HDR UK": (
        "code,description,coding_system,concept_id,concept_name,phenotype_id,phenotype_name\n"
        "J4520,Mild asthma,ICD10 codes,C900,In hospital,PH1,Wheeze\n"
        "195967001,Asthma,SNOMED CT codes,C901,At home,PH1,Wheeze\n"
        "H33..,Asthma,Read codes v2,C902,At home,PH1,Wheeze",
        {"Wheeze": [10, ASTHMA]},
    ),
    "a list's number that is an OMOP id": (
        "code,description,concept_id\nJ45.20,Mild asthma,900\nJ45.30,Persistent asthma,900",
        [10, 11],
    ),
    "OpenCodelists": ("id,name\n195967001,Asthma\n230690007,Stroke", [ASTHMA, STROKE]),
    "RF2": ("conceptId\tactive\n195967001\t1\n44054006\t1", [ASTHMA, DIABETES]),
    "ClinicalCodes": (
        "code,coding_system,description,entity,list_name\n"
        "J45.20,ICD-10,Mild asthma,diagnostic,asthma\nI25.2,ICD-10,Old MI,diagnostic,chd",
        {"asthma": [10], "chd": [13]},
    ),
    "CPRD Aurum": (
        "MedCodeId\tObservations\tOriginalReadCode\tTerm\tSnomedCTConceptId\tSnomedCTDescriptionId\n"
        "301485011\t900\tH33\tAsthma\t195967001\t301485011\n"
        "197761014\t24\tC10F\tType 2 diabetes\t44054006\t197761014",
        [ASTHMA, DIABETES],
    ),
    "VSAC": (
        "Value Set Name,Value Set OID,Code,Description,Code System,Code System OID\n"
        "A,1.2.1,G0108,Diabetes training,HCPCS Level II,2.16.840.1.113883.6.285\n"
        "B,1.2.2,44054006,Type 2 diabetes,SNOMEDCT,2.16.840.1.113883.6.96",
        {"A": [60], "B": [DIABETES]},
    ),
    "CCW": (
        "Algorithm,Reference Period,Valid ICD-9 Codes,Valid ICD-10 Codes\n"
        'Infarct,1 year,"DX 410.01, 410.11 (ONLY first or second DX)","DX I21.4, I22.0"\n'
        "Pressure,1 year,DX 401.9 (any DX on the claim),",
        {"Infarct": [21, 22, 12, 16], "Pressure": [24]},
    ),
    "Sentinel": (
        "Code,CodeCat,CodeType\n3610,PX,09\n3610,DX,09\n0210093,PX,10\n80061,PX,C4\nI214,DX,10",
        [30, 20, 50, 12],
    ),
    "AHRQ": (
        "'ICD-9-CM CODE','CCS CATEGORY','ICD-9-CM CODE DESCRIPTION'\n"
        "'0389 ','2    ','SEPTICEMIA NOS'\n'4019 ','98   ','HTN NOS'",
        [25, 24],
    ),
    "PheKB": (
        "Table 1: codes\nICD-9 Code,Description\n410.*,Infarction\n36.10,Coronary bypass",
        [21, 22, 30],
    ),
    "procedures told by name": ("ICD9,Name\n3610,Bypass graft\n41001,Infarction", [30, 21]),
    "a lost zero": ("ICD9\n38.9\n401.9", [24]),
    "titles that say nothing": ("A,B,C\n7,Mild asthma,J45.20\n8,Old infarct,I25.2", [10, 13]),
    "ids under code": ("code,name\n317009,Asthma\n381316,Stroke", [ASTHMA, STROKE]),
    "names choose the vocabulary": ("code,term\n4019,Ergotamine", [40]),
    "other codes choose it": ("code\n4019\n41001", [24, 21]),
    "subheadings": ("Code,Name\nICD-9 procedures,\n3610,\nICD-9 diagnoses,\n3610,", [30, 20]),
    "a title row": ("ICD-9-CM procedure codes\nCode,Note\n3610,", [30]),
    "ranges": ("ICD10 from,ICD10 to\nI21,I22\nJ45.20,", [12, 16, 10]),
    "ranges without dots": ("Low,High,Code type\n41000,41092,ICD9", [21, 22]),
    "dates are no range": ("code,valid_to\nJ45.20,2099-12-31", [10]),
    "guards": ('sctid\n="195967001"\n\'44054006\n#230690007', [ASTHMA, DIABETES, STROKE]),
    "NDC with dashes": ("NDC,Product\n0002-1433-80,Dulaglutide", [70]),
    "exclusion among other words": ("icd10,role\nI21.4,Primary\nI25.2,Exclusion code", [12]),
    "exclusion within a pattern": ("icd10,type\nI2*,inclusion\nI25.2,exclusion", [12, 16]),
    "a column of exclusions": ("Included ICD10,Excluded ICD10\nI2*,I25.2", [12, 16]),
    "exclusion beside kinds": ("ICD9,Type\n3610,Procedure\n41001,Exclusion", [30]),
    "exclusion with a reason": ("icd10,comment\nI21.4,\nI25.2,Exclude - too old", [12]),
    "exclusion criteria": ("icd10,Exclusion criteria\nI21.4,\nI25.2,Y", [12]),
    "a name is no verdict": (
        "concept_id,domain,concept_name\n900,x,Ache\n7,x,Aortic exclusion",
        [900, 7],
    ),
    "initials": ("icd10,Inclusion/Exclusion\nI21.4,I\nI25.2,E", [12]),
    "kinds as headings": ("ICD9,Note\nProcedures,\n3610,\nRetina,\n3611,", [30, 26]),
    "kinds as letters": ("ICD9,dx_pr\n3610,P\n3611,D", [30, 26]),
    "complications are diagnoses": ("ICD9,Group\n3611,Procedure complications", [26]),
    "a system of the body": ("code,name,system\nJ45.20,Mild asthma,Respiratory", [10]),
    "SNOMED as numbers": (
        'SNOMED,n\n195967001.0,\n"44,054,006",\nx230690007,',
        [ASTHMA, DIABETES, STROKE],
    ),
    "no header": ("Mild asthma\tJ45.20\tICD-10\nStroke\t230690007\tSNOMED", [10, STROKE]),
    "a sheet with no header": (write_xlsx({"A": [[ASTHMA], [STROKE]]}), [ASTHMA, STROKE]),
    "pasted SNOMED": ("195967001 |Asthma|\n44054006 |Type 2 diabetes|", [ASTHMA, DIABETES]),
    "bare SNOMED": ("195967001, 44054006", [ASTHMA, DIABETES]),
    "headed SNOMED": ("SNOMED CT\n195967001\tAsthma", [ASTHMA]),
    "QOF": (
        "Cluster_ID,Cluster_Description,SNOMED_code\nA_COD,Airway,195967001\nD_COD,Sugar,44054006",
        {"Airway": [ASTHMA], "Sugar": [DIABETES]},
    ),
    "phecodes are no diagnoses": ("ICD9,PheCode,Excl. Phecodes\n410*,411.2,410-414.99", [21, 22]),
    "ids in a cell": (
        "cohortName,conceptIds\nBoth,317009;201826\nStroke,381316",
        {"Both": [ASTHMA, DIABETES], "Stroke": [STROKE]},
    ),
    "a set's name typed twice": ("set,code\nHeart,I21.4\nHEART.,I25.2", {"Heart": [12, 13]}),
    "merged kinds": ("Type,ICD9\nDiagnosis,41001\n,3611\nProcedure,389\n,3610", [21, 26, 31, 30]),
    "merged systems": ("System,Code\nCPT,81001\n,80061\nICD-9,41001\n,41011", [21, 22]),
    "a code and its name": ("Diagnosis\nJ45.20 - Mild asthma\n410.01: Infarction", [10, 21]),
    "the children of an ICD code": ("code,children\n361.0,y\n361.1,n", [20, 27, 26]),
    "plus and minus": ("code,is_included\nI21.4,+\nI22.0,(+)\nI25.2,-", [12, 16]),
    "titles that only sound like verdicts": (
        "conceptId,numberOfInclusionRules,inclusion_window\n317009,0,one year\n201826,1,ever",
        [ASTHMA, DIABETES],
    ),
    "additions": ("code,change\nI21.4,\nI25.2,Add", [12, 13]),
    "add and delete": ("code,action\nI21.4,add\nI25.2,delete", [12]),
    "a category that excludes": ("code,Category\nI21.4,Diagnosis\nI25.2,Infarct excluded", [12]),
    "a group that excludes": ("code,group\nI21.4,not excluded\nI25.2,MI_exclusion", [12]),
    "a name that excludes": ("code,term\nI21.4,Infarction\nI25.2,Old infarction (excluded)", [12]),
    "volume 3": ("Code,Code Type\n3610,ICD-9-CM Vol. 3\n3611,ICD-9-CM", [30, 26]),
    "surgery": ("ICD9,domain\n3610,Surgery\n3611,Condition", [30, 26]),
    "more guards": ("code\n_195967001\na44054006\nI21.4+", [ASTHMA, DIABETES, 12]),
    "a query's result": (" concept_id | n\n------+---\n 317009 | 5\n(1 row)", [ASTHMA]),
    "a missing id": ("317009\nN/A\n#N/A\nNULL\n201826", [ASTHMA, DIABETES]),
    "a missing code": ("c(NA, I21.4, n/a, I25.2 N/A)", [12, 13]),
    "sheets with and without a header": (
        write_xlsx({"Airway": [["code"], ["J45.20"]], "Heart": [["I21.4"], ["I25.2"]], "C": []}),
        {"Airway": [10], "Heart": [12, 13]},
    ),
    "pasted procedures": ("ICD-9 procedure codes: 3610\nCPT: 80061\nICD-9: 41001", [30, 21]),
}


@pytest.mark.parametrize("kind", LISTS)
def test_lists_as_people_have_them(sets, kind):
    text, expected = LISTS[kind]
    assert ids(sets(text)) == (expected if isinstance(expected, dict) else {"list": expected})


@pytest.mark.parametrize(
    ("text", "cause", "choices", "expected"),
    [
        (
            "code,term\n80061,Lipid panel",
            "Lipid panel.*--code-system",
            {"code_system": "ICD9"},
            [23],
        ),
        ("code,term\nK40.1,Coronary graft", "hernia", {"code_system": "ICD10CM"}, [14]),
        ("code\n80061\n81001\n80053", "most of the list", {"code_system": "ICD9CM"}, [23]),
        ("code\n4019", "ICD9CM, RxNorm.*--code-system", {"code_system": "RxNorm"}, [40]),
        ("ICD9\n3610", "--code-system ICD9Proc", {"code_system": "ICD9Proc"}, [30]),
        ("code\nI214.\nK401.", "Read codes", {"code_system": "ICD10CM"}, [12, 14]),
        ('{"items": [{"CONCEPT_ID": 77}]}', "--code-system OMOP", {"code_system": "OMOP"}, [77]),
        ("41001\n41011", "If they are ICD9CM codes", {"code_system": "ICD9CM"}, [21, 22]),
        ("concept_id\n77", "--code-system OMOP", {"code_system": "OMOP"}, [77]),
        ("code,system\nI21.4,Ward", "It lacks Ward", {"code_system": "ICD10"}, [12]),
        ("old,new\nI21.4,I25.2", 'several columns.*--column "old"', {"columns": ["NEW"]}, [13]),
        ("n,x\n5,317009", "no column of concept ids", {"columns": ["2"]}, [ASTHMA]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(sets, text, cause, choices, expected):
    with pytest.raises(InputError, match=cause):
        sets(text)
    assert ids(sets(text, **choices)) == {"list": expected}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Disease,OPCS4code,OPCS4codeDescr\nBypass,K40.1,Vein graft", "It lacks OPCS4"),
        ("code\nH33..", "no concept that this vocabulary has"),
        ("Procedure code\n80061", "no concept that this vocabulary has"),
        ("Mild asthma,J45.20,y\nOld infarct,I25.2,n", "needs a header row"),
        ("CPT4\n80061", "It lacks CPT4"),
        ("80061 Lipid panel", "no concept that this vocabulary has"),
        ("code,vocabulary\n", "lists no concept"),
        ('{"items": []}', "lists no concept"),
        ("code,Keep\nI21.4,n", "turns down every concept"),
        ("<ValueSet><code value='195967001'/></ValueSet>", "is XML"),
        ("[include]\nI21.4\n[exclude]\nI25.2", "line 3: .* seems to head"),
        ("For,Code\nCases,I21.4\nExclusion criteria,I25.2\n,I22.0", "line 4: .* blank below"),
        ("code,term\nI21.4,\n2. ICD-10 exclusions,\nI25.2,", "line 3: .* seems to head"),
        ("code,term\nI21.4,\nPart B,Exclusions\nI25.2,", "line 3: .* seems to head"),
        ("code,Incluir (keep)\nI21.4,sim\nI25.2,não", "neither yes nor no"),
        ("code\nI21.4\nRule out\nI25.2", "line 3: .* seems to head"),
        ("Inclusion codes\nICD10CM\nI21.4\nExclusion codes\nI25.2", "line 4: .* seems to head"),
        ("code,name\nI21.4,Infarct\nNot included,\nICD-10,\nI25.2,Old", "line 3: .* seems to head"),
        ("code,name\nI21.4,Infarct\n# Excluded\nI25.2,Old", "line 3: .* seems to head"),
        ("code,name\nI21.4,Infarct\nExclusions,name\nI25.2,Old", "line 3: .* seems to head"),
    ],
)
def test_what_would_be_a_wrong_or_an_empty_set_is_refused(sets, text, cause):
    with pytest.raises(InputError, match=cause):
        sets(text)


def test_a_site_without_procedures_takes_none_for_a_diagnosis(sets):
    rows = "3610,Coronary bypass,ICD-9-CM,Procedure\n41001,Infarction,ICD-9-CM,Diagnosis"
    [found] = sets(f"Code,Description,Code Type,Code Category\n{rows}", site=1)
    assert (ids([found]), found.unknown_codes) == ({"list": [21]}, ("ICD9CM:3610",))
    with pytest.raises(InputError, match=r"361\.0 .* calls it \"Coronary bypass\""):
        sets("ICD9,Description\n3610,Coronary bypass\n41001,Infarction\n41011,Infarction", site=1)


def test_a_name_of_a_file_or_a_sheet_may_deny_a_reading(sites):
    for name, content in (
        ("bypass-opcs4.csv", b"code\nK401"),
        ("heart_procedures.txt", b"ICD9\n3611"),
        ("book.xlsx", write_xlsx({"Procedures": [["ICD9"], ["3611"]]})),
    ):
        with pytest.raises(InputError, match="name of its file or sheet says otherwise"):
            read_sets(content, name, sites[1])
        assert read_sets(content, name, sites[1], Choices(code_system="ICD"))[0].items


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("code,Notes\nI21.4,\nI25.2,Ann would exclude this", "leaving something out (line 3)"),
        ("code,type\nI21.4,in\nI25.2,out", 'under "type" was not applied'),
        ("Concept Name,ICD10\nHeart,I21.4\nHeart,I25.2\nLung,J45.20", '--sets-by "Concept Name"'),
        ("ICD9\n3610\n41001", "If they are procedures"),
        ("317009, N/A", "Skipped: 1 empty value"),
    ],
)
def test_what_may_have_been_meant_otherwise_gets_a_note(sets, text, note):
    assert note in " ".join(sets(text)[0].notes)


def test_each_column_can_be_a_set(sets):
    text = "No.,Heart,Airway,Ids\n1,410.01,J45.20,317009\n2,410.11,,"
    with pytest.raises(InputError, match="--sets-by columns"):
        sets(text.replace("Ids", "More"))
    found = sets(text, sets_by="Columns")
    assert ids(found) == {"Heart": [21, 22], "Airway": [10], "Ids": [ASTHMA]}


def test_the_notes_say_how_each_column_was_taken(sets):
    [found] = sets("terminology,code,term,rank\nICD10,J45.20,Mild asthma,7")
    assert found.notes == (
        'Columns read: "terminology" as their vocabulary; "code" as ICD10CM codes; "term" as '
        'names. Not used: "rank".',
    )


def test_any_column_can_split_the_sets(sets):
    text = "code,Organ,Lung\nJ45.20,chest,1\nJ45.30,chest,1\nI21.4,heart,0"
    assert any('one set. To split them, give --sets-by "Organ"' in n for n in sets(text)[0].notes)
    assert ids(sets(text, sets_by="organ")) == {"chest": [10, 11], "heart": [12]}
    assert ids(sets(text, sets_by="Lung")) == {"Lung": [10, 11]}
    assert ids(sets(text.replace("Organ", "Phenotype"), sets_by="none")) == {"list": [10, 11, 12]}


def test_a_workbook_from_vsac(sets):
    about = [["Value Set Name", "Wheeze"], ["Code System", "SNOMEDCT"], ["Version", 20240101]]
    header = ["Code", "Description", "Code System", "Code System Version", "TTY"]
    sheets = {
        "Value Set Info": [*about, ["Purpose: Clinical Focus", "Asthma of any kind"]],
        "Expansion List": [
            *about,
            ["Code List"],
            header,
            [195967001, "Asthma", "SNOMEDCT", "2024-03", "FN"],
        ],
    }
    [found] = sets(write_xlsx(sheets))
    assert (ids([found]), found.description) == ({"Wheeze": [ASTHMA]}, "Asthma of any kind")


def value_set(name, *rules, **fields):
    compose = {"include": [{"system": s, "concept": [{"code": c}]} for s, c in rules]}
    return {"resourceType": "ValueSet", "name": name, "url": name, "compose": compose, **fields}


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}


@pytest.mark.parametrize(
    ("system", "code", "expected"),
    [
        ("urn:oid:2.16.840.1.113883.6.96", "195967001", ASTHMA),
        ("http://snomed.info/sct|http://snomed.info/sct/731000124108", "195967001", ASTHMA),
        ("urn:oid:2.16.840.1.113883.6.104", "36.10", 30),
        ("https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets", "G0108", 60),
        ("https://www.cms.gov/Medicare/Coding/MedHCPCSGenInfo/index.html", "G0108", 60),
        ("http://terminology.hl7.org/CodeSystem/icd9cm", "361.0", 20),
        ("http://hl7.org/fhir/sid/icd-9-cm", "38.9", 31),
    ],
)
def test_code_systems_by_address(sets, system, code, expected):
    assert ids(sets(value_set("Set", (system, code)))) == {"Set": [expected]}


def test_a_bundle_gives_each_value_set(sets):
    far = "http://example.org/fhir/CodeSystem/a-system-with-a-very-long-address-indeed"
    airway = value_set("Airway", ("http://snomed.info/sct", "195967001"), (far, "X17"))
    grouping = value_set("Group", compose={"include": [{"valueSet": ["Airway|1"]}]})
    found = sets(bundle({"resourceType": "Measure"}, bundle(airway), grouping))
    assert ids(found) == {"Airway": [ASTHMA], "Group": [ASTHMA]}
    assert found[0].notes[0].endswith(":X17.")
    with pytest.raises(InputError, match="holds no ValueSet"):
        sets(bundle())
    [listed] = sets(bundle(grouping | {"url": "Airway"}, airway | {"url": ""}))
    assert 'was skipped: "Group"' in listed.notes[0]


def test_cohorts_are_found_wherever_a_study_holds_them(sets):
    items = {"items": [{"concept": {"CONCEPT_ID": STROKE}}]}
    cohort = {"ConceptSets": [{"id": 0, "name": "Stroke", "expression": items}]}
    boxed = [{"cohortName": ["A"], "cohortDefinition": [json.dumps(cohort)]}, {"cohortName": "B"}]
    for document in (
        {"sharedResources": [{"cohortDefinitions": boxed}, {"negativeControlOutcomes": {}}]},
        {"cohortDefinitions": [{"name": "A", "expression": cohort}], "conceptSets": []},
        [{"name": "A", "expression": json.dumps(cohort)}],
        [{"cohortName": "A", "json": json.dumps(cohort)}],
    ):
        assert ids(sets(json.dumps(document))) == {"Stroke": [STROKE]}


def test_any_of_them_can_be_a_library_with_descriptions(sites, tmp_path, caplog):
    items = {"items": [{"concept": {"CONCEPT_ID": STROKE}}]}
    cohort = json.dumps({"ConceptSets": [{"id": 0, "name": "Stroke", "expression": items}]})
    definitions = [{"cohortName": name, "cohortDefinition": cohort} for name in "AB"]
    specification = json.dumps({"sharedResources": [{"cohortDefinitions": definitions}]})
    airway = value_set("Airway", ("http://snomed.info/sct", "195967001"), description="Wheezy")
    files = {
        "a.json": json.dumps(bundle(airway)),
        "b.json": specification,
        "c.csv": "Phenotype,Description,ICD10\nInfarct,Any age,I21.4\nInfarct,Any age,I22.0",
        "f.csv": "Set,Description,concept_id\nAgain,Of the brain,381316\nAche,Not migraine,900",
        "d.csv": "Readcode,Descr\nH33..00,Asthma",
        "README.txt": "Read me\nThese lists are new, and ours\nVersion 2, of May",
        "notes.txt": "Code lists, by the team\nAsk us, or write, if in doubt",
        "e.csv": "concept_id\n77",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    library = {each.name: each.description for each in read_library(tmp_path, sites[0])}
    assert library == {
        **{"Airway": "Wheezy", "Stroke": "Of the brain", "Infarct": "Any age"},
        **{"e": "", "Ache": "Not migraine"},
    }
    assert "It lacks Read" in caplog.text
    assert len(read_sets(specification.encode(), "b.json", sites[0])) == 1


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(st.sampled_from([ASTHMA, DIABETES, 10, 12, 21, 24, 30, 60]), min_size=1, unique=True),
    st.permutations(range(4)),
    st.lists(st.sampled_from(["A", "Item", "value", "x y"]), min_size=4, max_size=4),
)
def test_neither_the_order_nor_the_titles_of_columns_matter(sets, chosen, order, titles):
    rows = [[*CONCEPTS[each], 900] for each in chosen]
    table = write_csv([titles, *([row[at] for at in order] for row in rows)])
    assert ids(sets(table)) == {"list": chosen}


def test_names_bring_back_the_zeros_that_a_spreadsheet_dropped(sets):
    lost = 'icd9,term\n389,Septicemia\n361,"Retinal detachment with retinal defect, unspecified"'
    [found] = sets(lost)
    assert ids([found]) == {"list": [25, 27]}
    assert any("389 as 038.9, 361 as 361.00" in note for note in found.notes)
    kept = "icd9,term\n38.9,Puncture of vessel\n361.0,Retinal detachment"
    assert ids(sets(kept)) == {"list": [31, 20]}


def test_one_number_that_is_an_id_does_not_overrule_a_system_in_the_title(sets):
    with pytest.raises(InputError, match="It lacks medcode"):
        sets("medcode,term\n78,Asthma\n7146,Wheeze\n900,Tension headache")


@pytest.mark.parametrize("heading", ["NOT", "Without", "Other than:"])
def test_a_bare_denial_heads_exclusions(sets, heading):
    with pytest.raises(InputError, match="line 3"):
        sets(f"Infarction codes (ICD-10):\nI21.4\n{heading}\nI25.2")


@pytest.mark.parametrize(
    ("cell", "cause"), [("I22.x (excluding I22.0)", '"Exclude"'), ("4.41E+07", "rounded")]
)
def test_a_cell_that_is_no_code_is_told_why(sets, cell, cause):
    assert any(cause in note for note in sets(f"code,n\nI21.4,1\n{cell},2")[0].notes)
    with pytest.raises(InputError, match=cause):
        sets(f"code,n\n{cell},2")


def test_different_sets_of_one_name_are_told_apart_by_their_cohorts(sets):
    def cohort(name, concept_id):
        items = [{"concept": {"CONCEPT_ID": concept_id}}]
        definition = {"ConceptSets": [{"id": 0, "name": "Outcome", "expression": {"items": items}}]}
        return {"cohortName": name, "cohortDefinition": json.dumps(definition)}

    found = sets({"cohortDefinitions": [cohort("Lung", ASTHMA), cohort("Brain", STROKE)]})
    assert ids(found) == {"Outcome (Lung)": [ASTHMA], "Outcome (Brain)": [STROKE]}
