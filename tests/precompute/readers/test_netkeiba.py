import pytest

RACE = "FUKUSHIMA-2025-04-12-1"
CONDITIONS = "2025年4月12日,福島,1R,3歳未勝利,ダ,1700,右,稍"
RAW = f"""\
日付,会場,レース番号,レース名,コースタイプ,距離,回り,馬場状態,着 順,枠,馬 番,馬名,性齢,斤量,騎手,タイム,着差,\
単勝 オッズ,後3F,コーナー通過順,厩舎,馬体重(増減)
{CONDITIONS},1,2,3,アサヒ,牡3,57.0,青木,1:48.3,,2.5,38.3,3-3-2-1,栗東 岩田,486(+2)
{CONDITIONS},2,1,1,ユウヒ,牝3,52.0,▲若葉,1:48.4,クビ,2.6,38.6,1-1-1-2,美浦 内田,440(0)
{CONDITIONS},3,1,2,ホシ,セ4,57.0,江藤,1:48.6,1.1/4,2.8,38.7,2-2-3-3,美浦 大野,500(-8)
{CONDITIONS},取消,3,4,ツキ,牡3,57.0,加藤,,,0.0,,,美浦 木村,
"""
FULL_NAMES = """\
日付,会場,レース番号,レース名,距離,着順,馬番,馬名,騎手,調教師,タイム,後3F
2025/04/12,福島,1R,３歳未勝利,1700,1,3,アサヒ,青木太郎,岩田一郎,1:48.3,38.3
2025/04/13,大井,2R,C2,1200,1,1,カゼ,久保次郎,小林三郎,1:14.0,38.0
2025/04/13,福島,4R,４歳以上障害未勝利,,1,1,ヤマ,佐野四郎,志村五郎,3:01.7,13.2
2025/04/13,福島,4R,４歳以上障害未勝利,,2,2,カワ,須田六郎,瀬川七郎,3:02.3,13.3
"""


def test_a_scraped_race_gives_results_a_call_and_early_positions(harness):
    harness.load_files(results=RAW)
    race = harness.standard_tables.races.iloc[0]
    assert (race.race_id, race.surface, race.direction, race.race_type) == (RACE, "dirt", "right", "maiden")
    assert harness.get_start_values("draw", RACE) == {"1": 1, "2": 2, "3": 3}
    assert harness.get_start_values("odds", RACE) == {"1": 1.6, "2": 1.8, "3": 1.5}
    assert harness.get_start_values("claim_kg", RACE) == {"1": 3, "2": None, "3": None}
    assert harness.get_start_values("early_position", RACE) == {"1": 0, "2": 0.5, "3": 1}
    assert harness.get_start_values("beaten_m", RACE)["2"] == pytest.approx((0.3 + 1.25) * 2.44)
    call = harness.standard_tables.sections.query("metres_to_go == 600")
    assert call[["seconds", "position"]].to_numpy().tolist() == [[69.8, 1], [69.9, 2], [70.0, 3]]


def test_circuits_separate_local_racing_and_jumps_whose_pace_gives_the_distance(harness):
    harness.load_files(results=FULL_NAMES)
    races = harness.standard_tables.races
    assert races["circuit"].tolist() == ["Japan flat (JRA)", "Japan jumps (JRA)", "Japan flat (NAR)"]
    assert races[["distance_m", "distance_inferred"]].iloc[1].tolist() == [2750, True]
    assert races["race_id"][1] not in set(harness.standard_tables.sections["race_id"])


def test_a_shortened_name_never_replaces_the_full_one(harness):
    harness.load_files(full=FULL_NAMES, raw=RAW, later=RAW.replace("4月12日", "4月19日"))
    for race_id in (RACE, "FUKUSHIMA-2025-04-19-1"):
        assert harness.get_start_values("jockey", race_id) == {"1": "若葉", "2": "江藤", "3": "青木太郎"}
