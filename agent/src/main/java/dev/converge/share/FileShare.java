package dev.converge.share;

import dev.converge.ledger.Job;
import dev.converge.message.Records;
import dev.converge.status.Event;
import dev.converge.table.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Shares one export file in its own order, and can resume after any confirmed stretch of it. */
final class FileShare {
  private static final int RECORDS_PER_STRETCH = 5_000;

  private final Stint stint;
  private final Catalogue catalogue;
  private final Imports imports;
  private final Job job;
  private final Outlet outlet;

  private final Map<String, FileTable> tables = new HashMap<>();
  private final Map<String, Packer> open = new HashMap<>();
  private final List<Packer> stretch = new ArrayList<>();
  private long confirmed;
  private long read;

  FileShare(Stint stint, Catalogue catalogue, Imports imports, Job job, Outlet outlet) {
    this.stint = stint;
    this.catalogue = catalogue;
    this.imports = imports;
    this.job = job;
    this.outlet = outlet;
    this.confirmed = job.progress() == null ? 0 : Long.parseLong(job.progress());
  }

  void share() {
    Set<String> unreadable = new LinkedHashSet<>();
    stint
        .patience()
        .run(
            () -> {
              read = 0;
              tables.clear();
              open.clear();
              stretch.clear();
              imports.read(job, this::add, unreadable::add);
              confirm();
            });
    unreadable.stream()
        .limit(20)
        .forEach(place -> Event.error("not_shared").with("reason", place).log());
    stint.write(books -> books.jobs().advance(job.id(), 0, unreadable.size(), Long.toString(read)));
    if (read == 0 && !job.options().tables().isEmpty()) {
      Event.warn("not_shared")
          .with("reason", "the file has no record of " + job.options().tables())
          .log();
    }
  }

  private void add(Change change) {
    if (++read <= confirmed) {
      return;
    }
    FileTable table = tables.computeIfAbsent(change.table(), this::begin);
    Records.Write write =
        change.action() == Change.Action.DELETE ? Records.Write.DELETE : table.write();
    Packer packer = open.get(change.table());
    if (packer == null || packer.write() != write) {
      Optional.ofNullable(packer).ifPresent(Packer::finish);
      packer = new Packer(outlet, table.schema(), write, change.stamp(), null);
      open.put(change.table(), packer);
      stretch.add(packer);
    }
    packer.add(table.toTarget(change.row()));
    if (read - confirmed >= RECORDS_PER_STRETCH) {
      confirm();
    }
  }

  private FileTable begin(String name) {
    FileTable table = new FileTable(catalogue.settingsOf(name), imports, job);
    if (table.needsSchema()) {
      outlet.publishSchema(table.schema());
    }
    return table;
  }

  private void confirm() {
    open.values().forEach(Packer::finish);
    outlet.confirm();
    BulkShare.record(stint, job, stretch, Long.toString(read));
    confirmed = Math.max(confirmed, read);
    open.clear();
    stretch.clear();
  }
}
