from imaganation.files import write_json
from imaganation.imageset import list_members, read_info, write_members
from imaganation.study.job import job

with job() as j:
    write_members(j.out / "members.parquet", list_members(j.arms()))
    write_json(j.out / "info.json", {"drawn": bool(read_info(j.arms()[0].images).get("drawn"))})
