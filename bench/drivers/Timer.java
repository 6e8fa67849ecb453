// As timer.js, for JDBC.
import java.sql.*;
import java.util.*;

public class Timer {
    static float[] parse(String text) {
        String[] numbers = text.split(",");
        float[] vector = new float[numbers.length];
        for (int i = 0; i < vector.length; i++)
            vector[i] = Float.parseFloat(numbers[i]);
        return vector;
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection db = Jdbc.connect(); Scanner lines = new Scanner(System.in)) {
            while (lines.hasNextLine()) {
                float[][] vectors =
                    Arrays.stream(lines.nextLine().split(";")).map(Timer::parse).toArray(float[][]::new);
                float[][] controls = Arrays.copyOfRange(vectors, 2, vectors.length);
                long start = System.nanoTime();
                List<String> rows = Jdbc.search(db, vectors[0], controls, vectors[1]);
                double seconds = (System.nanoTime() - start) / 1e9;
                System.out.println(seconds + " " + String.join(" ", rows).replaceAll("\\|\\w+", ""));
            }
        }
    }
}
