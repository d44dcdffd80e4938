package dev.converge.subscribe;

import dev.converge.broker.Delivery;
import dev.converge.broker.Parked;
import dev.converge.message.Envelope;
import dev.converge.table.Change;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The next deliveries in queue order, decoded.
 *
 * @param unreadable what must be parked without a try
 * @param barrier the last delivery's message, if all before it must be committed before it is seen
 */
record Batch(
    List<Change> changes, List<Parked> unreadable, @Nullable Envelope barrier, Delivery last) {}
