#include "helpers.hpp"

namespace {

void add_rows(hl::csv_writer& writer, std::int64_t first, std::int64_t last) {
  for (auto step = first; step <= last; ++step) writer.add_scalar("loss", 0.5F, step, 1);
  writer.flush();
}

/// The table after a launch that resumes from step 3000, and logs step 3001.
std::string resumed_table(const std::string& before) {
  const scratch_directory scratch;
  write_file(scratch / "table.csv", before);
  hl::csv_writer writer{scratch / "table.csv"};
  writer.start_at(3001);
  add_rows(writer, 3001, 3001);
  writer.close();
  return read_file(scratch / "table.csv");
}

std::string table_of(std::int64_t first, std::int64_t last) {
  std::string table{hl::csv_header};
  for (auto step = first; step <= last; ++step) table += hl::csv_row({"loss", step, 0.5F, 1});
  return table;
}

}  // namespace

TEST_CASE("a table that a spreadsheet saved is continued in its own form", "[summary][csv]") {
  struct form {
    std::string kept, abandoned, added;
  };
  const std::string usual = "3001,\"loss\",0.5,1.000\n";
  const auto [kept, abandoned, added] = GENERATE_COPY(
      form{"step,tag,value,wall_time\r\n3000,loss,1,1\r\n", "4000,loss,1,1\r\n", "3001,\"loss\",0.5,1.000\r\n"},
      form{"step,tag,value,wall_time\r3000,loss,1,1\r", "4000,loss,1,1\r", "3001,\"loss\",0.5,1.000\r"},
      form{"\xEF\xBB\xBFstep,tag,value,wall_time\n3000,loss,1,1\n", "4000,loss,1,1", usual},
      form{"\"step\",\"tag\",\"value\",\"wall_time\"\n\"3,000\",loss,1,1\n", "\"4,000\",loss,1,1\n", usual},
      form{"Run 7\n\nStep,Tag,Value,Wall time\n3000.00,loss,1,1\n,,,\n", "4 000,loss,1,1\n", usual},
      form{"step,tag,value,wall_time\n3000,loss,1,1", "", "\n" + usual},
      form{"step;tag;value;wall_time\n3.000;loss;1,5;1\n", "4.000;loss;1;1\n", "3001;\"loss\";0,5;1,000\n"},
      form{"tag\tnote\tstep\tvalue\twall_time\nloss\t\t3000\t1\t1\n", "", "\"loss\"\t\t3001\t0.5\t1.000\n"});
  CHECK(resumed_table(kept + abandoned) == kept + added);
}

TEST_CASE("a table whose steps are ambiguous is refused at the start, and left as it is", "[summary][csv]") {
  const scratch_directory scratch;
  const std::string row = GENERATE("3.000,loss,1,1", "1.23E+05,loss,1,1", "3,000,loss,1,1");
  const auto table = table_of(1, 1) + row + '\n';
  write_file(scratch / "table.csv", table);
  hl::csv_writer writer{scratch / "table.csv"};
  CHECK_THROWS_WITH(writer.start_at(2), mentions("line 3") && mentions(row));
  writer.close();
  CHECK(read_file(scratch / "table.csv") == table);
}

TEST_CASE("a table that is replaced mid-run loses no row", "[summary][csv]") {
  const int last = GENERATE(4, 6);
  const captured_log log;
  const scratch_directory scratch;
  auto path = scratch / "table.csv";
  hl::csv_writer writer{path};
  add_rows(writer, 1, 4);
  SECTION("by an older copy, in place") { write_file(path, table_of(1, 2)); }
  SECTION("by an older copy, after a backup") {
    std::filesystem::rename(path, scratch / "backup");
    write_file(path, table_of(1, 2));
  }
  SECTION("by nothing") { delete_open_file(path); }
  SECTION("by something else") {
    write_file(path, "name,age\n");
    path = scratch / "table-continued-1.csv";
  }
  add_rows(writer, 5, last);
  writer.close();
  CHECK(read_file(path) == table_of(1, last));
}

TEST_CASE("a fresh run keeps the table of the run before it", "[summary][csv]") {
  const captured_log log;
  const scratch_directory scratch;
  write_file(scratch / "scalars.csv", table_of(1, 9));
  hl::csv_writer writer{scratch.path()};
  writer.start_at(1);
  add_rows(writer, 1, 2);
  CHECK(read_file(scratch / "scalars.csv") == table_of(1, 2));
  CHECK(read_file(scratch / "scalars-earlier-1.csv") == table_of(1, 9));
  CHECK_THAT(log.text(), mentions("scalars-earlier-1.csv"));
}
