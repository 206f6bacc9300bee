"""One short exchange, as each service writes it."""

import copy
import json
import math

import pytest

from crowdtext import InputError, merge
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.transcripts.files import read_file
from crowdtext.sample import FOLDER

TEXT = "Hello, Ann. Hi there."
WORDS = [("Hello,", 0.0, 0.5, 0), ("Ann.", 0.5, 1.0, 0), ("Hi", 62.0, 62.5, 1), ("there.", 62.5, 63.0, 1)]
TURNS = [("Hello, Ann.", 0.0, 1.0, 0, WORDS[:2]), ("Hi there.", 62.0, 63.0, 1, WORDS[2:])]


def bare(word):
    return word.rstrip(",.")


def ms(seconds):
    return round(1000 * seconds)


def amazon_items(words, labelled=False):
    for word, start, end, who in words:
        times = {"start_time": str(start), "end_time": str(end)} | {"speaker_label": f"spk_{who}"}
        times = times if labelled else dict(list(times.items())[:2])
        yield {"type": "pronunciation", "alternatives": [{"content": bare(word)}], **times}
        if word != bare(word):
            yield {"type": "punctuation", "alternatives": [{"confidence": None, "content": word[-1]}]}


def amazon(**results):
    return {
        "jobName": "j",
        "status": "COMPLETED",
        "results": {"transcripts": [{"transcript": TEXT}], **results},
    }


def google_v1(words, tagged):
    def time(seconds):
        parts = {"seconds": str(int(seconds)), "nanos": int(seconds % 1 * 1e9)}
        return {name: part for name, part in parts.items() if int(part)}

    return [
        {"word": word, "startTime": time(start), "endTime": time(end), "speakerTag": (who + 1) * tagged}
        for word, start, end, who in words
    ]


def google_v2(words):
    return [
        {"word": word, "end_offset": f"{end}s", "speaker_label": str(who)}
        | ({"start_offset": f"{start}s"} if start else {})
        for word, start, end, who in words
    ]


def deepgram(words):
    rows = [
        {"word": bare(w).lower(), "punctuated_word": w, "start": a, "end": b, "speaker": s}
        for w, a, b, s in words
    ]
    return {"alternatives": [{"transcript": " ".join(word for word, *_ in words), "words": rows}]}


def assemblyai(words):
    return [
        {"text": w, "start": ms(a), "end": ms(b), "confidence": 1, "speaker": "AB"[s], "channel": None}
        for w, a, b, s in words
    ]


def elevenlabs(words):
    rows = [{"text": "(laughter)", "type": "audio_event", "start": 0, "end": 0}]
    for word, start, end, who in words:
        rows.append(
            {"text": word, "type": "word", "start": start, "end": end, "speaker_id": f"speaker_{who}"}
        )
        rows.append(rows[-1] | {"text": " ", "type": "spacing"})
    return {"language_code": "eng", "language_probability": 1, "text": "(laughter) " + TEXT, "words": rows}


def speechmatics():
    for word, start, end, who in WORDS:
        best = {"content": bare(word), "speaker": f"S{who + 1}"}
        yield {"type": "word", "start_time": start, "end_time": end, "alternatives": [best]}
        if word != bare(word):
            yield {
                "type": "punctuation",
                "start_time": end,
                "end_time": end,
                "alternatives": [{"content": word[-1]}],
            }
    yield {"type": "speaker_change", "start_time": 63, "end_time": 63}


def rev(words):
    for word, start, end, _ in words:
        yield {"type": "text", "value": bare(word), "ts": start, "end_ts": end}
        yield from [{"type": "punct", "value": word[-1], "ts": None}] * (word != bare(word))


def cpp_tokens(words):
    yield {"text": "[_BEG_]", "offsets": {"from": 0, "to": 0}}
    for word, start, end, _ in words:
        yield {"text": f" {word[0]}", "offsets": {"from": ms(start), "to": ms(start) + 100}}
        yield {"text": word[1:], "offsets": {"from": ms(start) + 100, "to": ms(end)}}


def iso(seconds):
    return f"PT{int(seconds // 60)}M{seconds % 60}S"


V2_RESULTS = [{"alternatives": [{"transcript": text, "words": google_v2(own)}]} for text, *_, own in TURNS]
DIARIZED = {
    "amazon": amazon(items=list(amazon_items(WORDS, labelled=True))),
    "amazon, older": amazon(
        items=list(amazon_items(WORDS)),
        speaker_labels={
            "speakers": 2,
            "segments": [
                {"items": [{"start_time": f"{a:.2f}", "speaker_label": f"spk_{s}"} for _, a, _, s in WORDS]}
            ],
        },
    ),
    "amazon, channels": amazon(
        items=list(amazon_items(WORDS)),
        channel_labels={
            "channels": [
                {"channel_label": f"ch_{who}", "items": list(amazon_items(own))}
                for *_, who, own in TURNS[::-1]
            ]
        },
    ),
    "google v1, repeated": {
        "name": "1",
        "done": True,
        "response": {
            "results": [
                *(
                    {"alternatives": [{"transcript": text, "words": google_v1(own, False)}]}
                    for text, *_, own in TURNS
                ),
                {"alternatives": [{}]},
                {"alternatives": [{"words": google_v1(WORDS, True)}]},
            ]
        },
    },
    "google v1, repeated after bare texts": {
        "results": [
            *({"alternatives": [{"transcript": text.lower()}]} for text, *_ in TURNS),
            {"alternatives": [{"transcript": "", "words": google_v1(WORDS, True)}]},
        ]
    },
    "google v1, channels": {
        "results": [
            {"channelTag": who + 1, "alternatives": [{"transcript": text, "words": google_v1(own, False)}]}
            for text, _, _, who, own in TURNS[::-1]
        ]
    },
    "google v2": {"results": V2_RESULTS},
    "google v2, batch": {
        "results": {"gs://b/a.wav": {"inlineResult": {"transcript": {"results": V2_RESULTS}}}}
    },
    "azure batch": {
        "combinedRecognizedPhrases": [{"channel": 0, "display": TEXT}],
        "recognizedPhrases": [{"recognitionStatus": "NoMatch", "nBest": [{"display": "Noise"}]}]
        + [
            {
                "recognitionStatus": "Success",
                "channel": channel,
                "speaker": who + 1,
                "nBest": [
                    {
                        "display": text,
                        "words": [
                            {"word": bare(w).lower(), "offset": iso(a), "durationInTicks": 1e7 * (b - a)}
                            for w, a, b, _ in own
                        ],
                    },
                    {"display": "Another guess", "confidence": 1},
                ],
            }
            for channel in (0, 1)
            for text, _, _, who, own in TURNS
        ],
    },
    **{
        f"azure fast, {offset}": {
            "combinedPhrases": [],
            "phrases": [
                {
                    "channel": who,
                    "text": text,
                    "words": [{"text": w, offset: ms(a), length: ms(b - a)} for w, a, b, _ in own],
                }
                for text, _, _, who, own in TURNS[::-1]
            ],
        }
        for offset, length in [
            ("offsetMilliseconds", "durationMilliseconds"),
            ("offset", "duration"),
            ("offsetInMs", "durationInMs"),
        ]
    },
    "deepgram": {"results": {"channels": [deepgram(WORDS)], "utterances": [{"transcript": TEXT}]}},
    "deepgram, channels": {
        "results": {"channels": [deepgram([(*w[:3], 0) for w in own]) for *_, own in TURNS]}
    },
    "assemblyai": {
        "id": "1",
        "status": "completed",
        "audio_url": "",
        "error": None,
        "text": TEXT,
        "words": assemblyai(WORDS),
        "utterances": None,
    },
    "assemblyai, words alone": {"text": TEXT, "words": assemblyai(WORDS)},
    "assemblyai, a list": [assemblyai([turn[:4]])[0] | {"words": assemblyai(turn[4])} for turn in TURNS],
    "rev": {
        "monologues": [
            {"speaker": who, "speaker_info": None, "elements": list(rev(own))} for *_, who, own in TURNS
        ]
    },
    "speechmatics": {"format": "2.9", "job": {"id": "1"}, "metadata": {}, "results": list(speechmatics())},
    "elevenlabs": elevenlabs(WORDS),
    "elevenlabs, channels": {
        "transcripts": [elevenlabs(own) | {"channel_index": who} for *_, who, own in TURNS[::-1]]
    },
    "elevenlabs, webhook": {
        "type": "speech_to_text",
        "data": {"request_id": "1", "transcription": elevenlabs(WORDS)},
    },
    "whisper.cpp": {
        "transcription": [
            {
                "offsets": {"from": ms(a), "to": ms(b)},
                "text": f" {text}",
                "speaker": str(who),
                "tokens": list(cpp_tokens(own)),
            }
            for text, a, b, who, own in TURNS
        ]
    },
    "whisperx": {
        "segments": [
            {
                "text": text,
                "speaker": f"SPEAKER_0{who}",
                "words": [{"word": w, "start": a, "end": b} for w, a, b, _ in own],
            }
            for text, _, _, who, own in TURNS
        ],
        "word_segments": [],
    },
    "openai": {
        "task": "transcribe",
        "text": TEXT,
        "segments": [
            {"text": text, "start": a, "end": b, "speaker": "AB"[who]} for text, a, b, who, _ in TURNS
        ],
        "words": [{"word": bare(w), "start": a, "end": b} for w, a, b, _ in WORDS],
    },
    "insanely-fast-whisper": {
        "text": TEXT,
        "chunks": [{"text": f" {w}", "timestamp": [a, b]} for w, a, b, _ in WORDS],
        "speakers": [
            {"text": f" {w}", "timestamp": [a, b], "speaker": f"SPEAKER_0{s}"} for w, a, b, s in WORDS
        ],
    },
}


def read(folder, reply):
    (folder / "a.json").write_text(json.dumps(reply))
    return read_batches([folder / "a.json"], Columns(), verbatim=True).answers


def spans(answers):
    return [tuple(None if math.isnan(edge) else edge for edge in cue[1:3]) for cue in answers["times"][0]]


@pytest.mark.parametrize("service", DIARIZED)
def test_each_service_gives_the_same_words_times_and_turns(tmp_path, service):
    answers = read(tmp_path, DIARIZED[service])
    assert answers[["task", "text", "recogniser"]].to_numpy().tolist() == [["a", TEXT, True]]
    cues = answers["times"][0]
    assert [bare(cue.text).lower() for cue in cues] == ["hello", "ann", "hi", "there"]
    assert spans(answers) == [word[1:3] for word in WORDS]
    assert "" != cues[0].speaker == cues[1].speaker != cues[2].speaker == cues[3].speaker != ""


@pytest.mark.parametrize(
    ("reply", "text", "times"),
    [
        ({"text": "In 2016 we left.", "usage": {"type": "duration"}}, "In 2016 we left.", None),
        ({"task": "transcribe", "text": "Go.", "segments": None, "words": None}, "Go.", None),
        ({"totalBilledTime": "15s", "requestId": "1"}, "", None),
        ({"id": "1", "audio_url": "", "status": "completed", "text": "", "words": []}, "", None),
        (
            [{"start": 1, "end": 2, "text": " Go."}, {"start": 2, "end": 3, "text": " No."}],
            "Go. No.",
            [(1, 2), (2, 3)],
        ),
        (
            {
                "text": " Go. No.",
                "chunks": [{"text": " Go.", "timestamp": [28, 30]}, {"text": " No.", "timestamp": [0, None]}],
            },
            "Go. No.",
            [(28, 30), (0, None)],
        ),
        (
            {
                "segments": [
                    {
                        "text": "In 2016 we",
                        "words": [
                            {"word": "In", "start": 0, "end": 1},
                            {"word": "2016", "start": math.nan},
                            {"word": "we", "start": 4, "end": 5},
                        ],
                    },
                    {"text": "left.", "start": 5, "end": 6, "words": []},
                ]
            },
            "In 2016 we left.",
            [(0, 1), (None, None), (4, 5), (5, 6)],
        ),
        (
            {
                "results": [
                    {"alternatives": [{"transcript": "Go."}], "resultEndTime": "2s"},
                    {"alternatives": [{"transcript": " Go."}], "resultEndTime": "3.500s"},
                ]
            },
            "Go. Go.",
            [(0, 2), (2, 3.5)],
        ),
    ],
)
def test_what_has_no_time_keeps_its_text(tmp_path, reply, text, times):
    answers = read(tmp_path, reply)
    assert answers["text"].tolist() == [text]
    assert (spans(answers) if "times" in answers else None) == times


def test_speechmatics_attaches_marks_and_takes_one_form_of_an_entity(tmp_path):
    def token(content, kind="word", **more):
        return {
            "type": kind,
            "start_time": 1,
            "end_time": 2,
            "alternatives": [{"content": content, "speaker": "UU"}],
            **more,
        }

    results = [
        token("¿", "punctuation", attaches_to="next"),
        token("well"),
        token("-", "punctuation", attaches_to="both"),
        token("known"),
        token("–", "punctuation", attaches_to="none"),
        token("$20", "entity", spoken_form=[token("twenty"), token("dollars")], written_form=[token("$20")]),
        token("?", "punctuation"),
    ]
    answers = read(tmp_path, {"results": results})
    assert answers["text"][0] == "¿well-known – $20?"
    assert {cue.speaker for cue in answers["times"][0]} == {""}


def test_whisper_cpp_may_cut_a_character_in_two_and_leave_a_tab_unescaped(tmp_path):
    first, second = "東".encode()[:2], "東".encode()[2:] + "京".encode()
    offsets = b'"offsets": {"from": 0, "to": 900}'
    tokens = b'{"text": "%b", %b}, {"text": "%b", %b}' % (first, offsets, second, offsets)
    segment = b'{%b, "text": "%b\t", "tokens": [%b]}' % (offsets, first + second, tokens)
    (tmp_path / "a.json").write_bytes(b'{\n\t"systeminfo": "", "transcription": [%b]}' % segment)
    (transcript,) = read_file(tmp_path / "a.json")
    assert transcript.text == "".join(cue.text for cue in transcript.times) == "東京"


def test_both_ends_of_a_call_may_say_the_same(tmp_path):
    channels = [deepgram([("Hello.", 0, 1, 0)]), deepgram([("Hello.", 2, 3, 0)])]
    assert read(tmp_path, {"results": {"channels": channels}})["text"][0] == "Hello. Hello."


def test_a_reply_for_several_recordings_gives_a_task_each(tmp_path):
    file = {"transcript": {"results": V2_RESULTS}}
    assert read(tmp_path, {"results": {"gs://b/x.wav": file, "gs://b/y.wav": file}})["task"].tolist() == [
        "x",
        "y",
    ]
    assert read(tmp_path, [DIARIZED["insanely-fast-whisper"]] * 2)["task"].tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            {"id": "1", "audio_url": "", "status": "error", "error": "No audio", "text": None, "words": None},
            "'error': No audio",
        ),
        ({"id": "1", "audio_url": "", "status": "queued", "text": None}, "status is 'queued'"),
        (amazon(items=[]) | {"status": "FAILED"}, "status is 'FAILED'"),
        (
            {
                "TranscriptionJob": {
                    "TranscriptionJobName": "j",
                    "TranscriptionJobStatus": "FAILED",
                    "FailureReason": "Too long",
                }
            },
            "Too long",
        ),
        (
            {"TranscriptionJob": {"TranscriptionJobName": "j", "TranscriptionJobStatus": "COMPLETED"}},
            "the job's report",
        ),
        ({"name": "1", "done": True, "error": {"code": 3, "message": "Bad rate"}}, "error: Bad rate"),
        (
            {"name": "1", "metadata": {"@type": "google.cloud.speech.v1.LongRunningRecognizeMetadata"}},
            "isn't done",
        ),
        ({"results": [], "error": {"message": "Quota"}}, "Quota"),
        ({"results": {"gs://b/a.wav": {"error": {"message": "Not found"}}}}, "a.wav: Not found"),
        (
            {"results": {"gs://b/a.wav": {"cloudStorageResult": {"uri": "gs://b/a.json"}}}},
            "is at gs://b/a.json",
        ),
        ({"successfulTranscriptionsCount": 1, "details": []}, "the job's report"),
        ({"self": "", "status": "Failed", "properties": {"error": {"message": "Bad URI"}}}, "Bad URI"),
        ({"recognizedPhrases": [{"recognitionStatus": "Failure"}]}, "recognitionStatus is Failure"),
        ({"code": "InvalidRequest", "message": "Too big", "innerError": {}}, "Too big"),
        ({"err_code": "Bad Request", "err_msg": "Corrupt data", "request_id": "1"}, "Corrupt data"),
        ({"request_id": "1"}, "only that the request was taken"),
        ({"id": "1", "created_on": "", "status": "failed", "failure_detail": "No media"}, "No media"),
        ({"job": {"data_name": "a", "status": "rejected", "errors": [{"message": "Bad file"}]}}, "Bad file"),
        ({"detail": {"status": "quota_exceeded", "message": "No credit"}}, "No credit"),
        (
            {"result_index": 0, "results": [{"final": True, "alternatives": [{"transcript": "go"}]}]},
            "IBM Watson",
        ),
        ({"Blocks": [{"Text": "go"}]}, "an OCR service's JSON"),
        ({"pages": [{"lines": []}]}, "is JSON with the keys pages"),
        ({"segments": [{"text": "go", "start": "soon"}]}, r"segments\[0\].start: 'soon' is not a time"),
        (
            {"monologues": [{"elements": [{"type": "text"}]}]},
            r"monologues\[0\].elements\[0\].value: is missing",
        ),
    ],
)
def test_a_file_without_a_transcript_is_refused_for_what_it_is(tmp_path, reply, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, reply)


def places(value):
    """Of each list, only the first element."""
    for key in value if isinstance(value, dict) else range(min(len(value), 1)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("service", DIARIZED)
def test_a_part_of_the_wrong_type_never_crashes(tmp_path, service):
    reply, refused = copy.deepcopy(DIARIZED[service]), 0
    for parent, key in list(places(reply)):
        right = parent[key]
        for parent[key] in (None, "x", 7, [], [7], {}):
            (tmp_path / "a.json").write_text(json.dumps(reply))
            try:
                read_file(tmp_path / "a.json")
            except InputError:
                refused += 1
        parent[key] = right
    assert refused


def test_three_services_outvote_each_others_mistakes():
    (text,) = merge(sorted((FOLDER / "meeting").glob("*.json")))["text"]
    assert all(word in text for word in ("ferry", "forty", "posters", "Mei,", "fares?", "weekly"))
